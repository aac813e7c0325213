import FoundationEssentials
import ProvisoRunStore

extension RunRecord {
    /// The DETAIL column of `status` and `log`.
    var detailText: String {
        [detail, starter.map { "started by \($0.name)" }].compactMap(\.self).joined(separator: "; ")
    }
}

extension Date {
    /// The date and time in the local time zone.
    var localText: String { text(as: "%F %T", isLocal: true) }

    /// The interval from now, such as "3h ago" or "in 2d", in the largest unit that gives a value of at least 2.
    var relativeText: String {
        let seconds = Int64(min(abs(timeIntervalSinceNow), 1e12).rounded())
        let unit: Int64 = [86_400, 3600, 60].first { seconds >= $0 * 2 } ?? 1
        let text = "\(seconds / unit)" + ([86_400: "d", 3600: "h", 60: "m"][unit] ?? "s")
        return timeIntervalSinceNow > 0 ? "in \(text)" : "\(text) ago"
    }
}
