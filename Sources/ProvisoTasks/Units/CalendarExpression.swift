import FoundationEssentials
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// An `OnCalendar=` expression. `systemd-analyze` evaluates it, so that Proviso always agrees with the timer.
package struct CalendarExpression: Sendable {
    private let text: String

    package init(_ text: String) { self.text = text }

    /// Throws unless `systemd-analyze` accepts the expression and it needs no escaping in a unit file.
    func validate() async throws(RequestError) {
        guard text.controlEscaped == text, !text.contains(where: "%\\".contains),
            (try? await analyze(from: Date())) != nil
        else {
            throw RequestError(
                "invalid schedule \(text.quoted); expected a value such as daily, 15m, 02:30 or 'Mon..Fri 09:00' (see 'man systemd.time')"
            )
        }
    }

    /// Returns the first occurrence in `(start, now]`, whether any is on time, and the first occurrence after `now`.
    package func occurrences(after start: Date, now: Date) async throws -> TaskObservations.Occurrences {
        let first = try await occurrence(after: start)
        guard let first, first <= now else { return .init(first: nil, isOnTime: false, next: first) }
        let onTimeStart = now - TaskStateMachine.latenessThreshold
        let recent = first > onTimeStart ? first : try await occurrence(after: onTimeStart)
        guard let recent, recent <= now else { return .init(first: first, isOnTime: false, next: recent) }
        return .init(first: first, isOnTime: true, next: try await occurrence(after: now))
    }

    private func occurrence(after date: Date) async throws -> Date? {
        // The time is printed in the local zone and, unless that is UTC, again in UTC.
        let dates = try await analyze(from: date).split(separator: "\n").compactMap { line -> Date? in
            let fields = line.split(separator: " ").suffix(3).map(String.init)
            guard fields.count == 3, fields[2] == "UTC", !line.contains(" form: ") else { return nil }
            return try? Date("\(fields[0])T\(fields[1])Z", strategy: .iso8601)
        }
        return dates.last
    }

    /// Returns the output of `systemd-analyze calendar` with `date` as the base time.
    private func analyze(from date: Date) async throws -> String {
        let baseTime = Int(date.timeIntervalSince1970.rounded(.down))
        var subprocess = Subprocess(["systemd-analyze", "calendar", "--base-time=@\(baseTime)", "--", text])
        // Unset `TZ`, because timers use the system time zone.
        subprocess.excludedVariablePrefixes = ["TZ=", "SYSTEMD_COLORS="]
        let result = try await subprocess.run(timeout: .seconds(60), clock: .system)
        guard result.status == .exited(0) else {
            throw ProvisoError(.subprocessFailed, "systemd-analyze \(result.status)")
        }
        return result.output
    }
}
