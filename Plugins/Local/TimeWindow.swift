import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso

/// A half-open range of local time on a set of weekdays.
///
/// A window that crosses midnight belongs to the day on which it starts.
public struct TimeWindow: Hashable, Sendable, CustomStringConvertible {
    static let dashes: String = "-–—"
    private static let minutesPerDay: Int = 24 * 60

    private let days: Weekdays
    /// The bounds, in minutes after midnight. `start` is greater than `end` if the window crosses midnight.
    private let start: Int
    private let end: Int

    /// Parses a window such as `22:00-06:00`, `Mon-Fri` or `Sat,Sun 9am-5:30pm`.
    public init(parsing text: String) throws(RequestError) {
        let head = text.trimmed.prefix { !$0.isNumber }
        let hasDays = head.contains(where: \.isLetter)
        days = hasDays ? try Weekdays(parsing: head.trimmed) : .all
        let hours = text.trimmed.dropFirst(hasDays ? head.count : 0)
        (start, end) = hasDays && hours.isEmpty ? (0, Self.minutesPerDay) : try Self.parseRange(hours)
    }

    /// Parses `FROM-TO` into minutes after midnight. Throws if the range is malformed, ambiguous or empty.
    private static func parseRange(_ text: Substring) throws(RequestError) -> (start: Int, end: Int) {
        let bounds = text.lowercased().filter { !$0.isWhitespace }
            .split(omittingEmptySubsequences: false, whereSeparator: dashes.contains)
        guard bounds.count == 2, let start = parseMinutes(bounds[0]), let end = parseMinutes(bounds[1]) else {
            throw RequestError(
                "\(text.quoted) is not a time window; write it like 22:00-06:00 or Mon-Fri 9am-5pm")
        }
        guard bounds[0].hasSuffix("m") == bounds[1].hasSuffix("m") else {
            throw RequestError("\(text.quoted) is ambiguous; give am or pm for both times or for neither")
        }
        // "9-5" more likely means 09:00-17:00 than the 20 hours from 09:00 to 05:00.
        guard
            end >= start || start >= 13 * 60 || bounds[1].hasSuffix("m")
                || bounds.contains(where: { $0.hasPrefix("0") })
        else {
            throw RequestError("\(text.quoted) is ambiguous; write it like 09:00-17:00 or 9am-5pm")
        }
        guard start % minutesPerDay != end else {
            throw RequestError("\(text.quoted) starts when it ends; for the whole day write 00:00-24:00")
        }
        return (start % minutesPerDay, end)
    }

    /// The window in a form that ``init(parsing:)`` accepts.
    public var description: String {
        let hours = [start, end].map { "\($0 / 600)\($0 / 60 % 10):\($0 % 60 / 10)\($0 % 10)" }
            .joined(separator: "-")
        return days == .all ? hours : end - start == Self.minutesPerDay ? "\(days)" : "\(days) \(hours)"
    }

    /// Returns whether the local time at `date` is inside the window.
    public func contains(_ date: Date) -> Bool {
        tzset()
        return contains(secondsSince1970: Self.unixTime(of: date))
    }

    /// Returns the first start or end of the window after `date`, or `nil` if there is none within 15 days. It tests
    /// each minute, which is also correct across daylight saving transitions.
    func nextBoundary(after date: Date) -> Date? {
        let isInside = contains(date)
        let minute = Self.unixTime(of: date) / 60
        let candidates = (1...15 * Self.minutesPerDay).lazy.map { (minute + $0) * 60 }
        let boundary = candidates.first { contains(secondsSince1970: $0) != isInside }
        return boundary.map { Date(timeIntervalSince1970: Double($0)) }
    }

    private func contains(secondsSince1970 seconds: Int) -> Bool {
        var time = seconds
        var localTime = tm()
        localtime_r(&time, &localTime)
        let minute = Int(localTime.tm_hour * 60 + localTime.tm_min)
        let today = Int(localTime.tm_wday) - 1
        guard start > end else { return (start..<end).contains(minute) && days.contains(today) }
        return minute >= start ? days.contains(today) : minute < end && days.contains(today - 1)
    }

    private static func unixTime(of date: Date) -> Int {
        Int(exactly: date.timeIntervalSince1970.rounded(.down)) ?? 0
    }

    /// Parses a time such as `17:30` or `5pm` into minutes after midnight. Returns `nil` if it is invalid.
    private static func parseMinutes(_ text: Substring) -> Int? {
        let isTwelveHour = text.hasSuffix("am") || text.hasSuffix("pm")
        let parts = text.dropLast(isTwelveHour ? 2 : 0).split(omittingEmptySubsequences: false) {
            $0 == ":" || $0 == "."
        }
        guard parts.count <= 2, parts.allSatisfy({ $0.allSatisfy(\.isNumber) }),
            let hour = parts.first.flatMap({ UInt8($0) }),
            let minute = parts.count == 1 ? 0 : parts[1].count == 2 ? Int(parts[1]) : nil, minute < 60,
            !isTwelveHour || (1...12).contains(hour)
        else { return nil }
        let total =
            (isTwelveHour ? Int(hour) % 12 + (text.hasSuffix("pm") ? 12 : 0) : Int(hour)) * 60 + minute
        return total <= minutesPerDay ? total : nil
    }
}
