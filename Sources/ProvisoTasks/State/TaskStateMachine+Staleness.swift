import FoundationEssentials
import ProvisoRunStore
import ProvisoRuns

/// Decides when a task without a recent success is reported.
extension TaskStateMachine {
    /// The delay, in seconds, before reporting a staleness limit that expired during a suspend or a logout.
    package static let staleReportDelay: TimeInterval = 300

    /// Whether the task is currently stale, regardless of whether that has been reported.
    package var isStale: Bool {
        stalenessInterval.map { Staleness.deadline(since: $0.since, limit: $0.limit, now: now) <= now }
            ?? false
    }

    /// The start and the length of the staleness interval, or `nil` if no interval is running.
    private var stalenessInterval: (since: Date, limit: Duration)? {
        guard rules.isEnabled || (rules.calendar == nil && !rules.hasTriggers) else { return nil }
        switch rules.staleness {
        case .never: return nil
        case .afterLastSuccess(let limit):
            return (observations.lastSuccess ?? state.firstRun).map { ($0, limit) }
        case .afterMissedOccurrence(let limit):
            let dueSince = state.due.flatMap { $0.cause == .schedule ? $0.since : nil }
            return (missedOccurrence ?? dueSince).map { (min($0, now), limit) }
        }
    }

    /// The first missed occurrence, or `nil` if any run with the task's name has succeeded since.
    private var missedOccurrence: Date? {
        state.firstMissedOccurrence.flatMap { missed in
            observations.lastSuccess.map { (missed...max(missed, now)).contains($0) } == true ? nil : missed
        }
    }

    /// The time of the next staleness report, or `nil` if none is pending.
    private var nextStaleReport: Date? {
        guard let (since, limit) = stalenessInterval else { return nil }
        let lastReport = state.lastStaleReport.flatMap { $0 >= since ? $0 : nil }
        if case .afterMissedOccurrence = rules.staleness, lastReport != nil { return nil }
        let time = Staleness.nextNotificationTime(
            since: since, limit: limit, lastNotification: lastReport, now: now)
        return max(time, observations.runningSince.map { $0 + Staleness.runningGracePeriod } ?? time)
    }

    /// Appends a staleness report if one is due, and schedules a wakeup for the next one.
    mutating func checkStaleness(after event: TaskEvent) {
        state.firstMissedOccurrence = rules.isEnabled ? missedOccurrence : nil
        if case .afterLastSuccess = rules.staleness, state.firstRun == nil, observations.lastSuccess == nil,
            state.due != nil || event.origin != nil || (rules.isEnabled && rules.hasTriggers)
        {
            state.firstRun = now
        }
        let previousDeferral = state.deferredStaleReport.take()
        guard let reportTime = nextStaleReport, let limit = stalenessInterval?.limit else { return }
        guard reportTime <= now else { return actions.append(.scheduleWakeup(reportTime)) }
        let expected = max(reportTime, previousDeferral ?? reportTime)
        if let deferral = deferredReportTime(expectedAt: expected, after: event) {
            state.deferredStaleReport = deferral
            return actions.append(.scheduleWakeup(deferral))
        }
        state.lastStaleReport = now
        actions.append(.reportStale(limit: limit))
        if let next = nextStaleReport { actions.append(.scheduleWakeup(next)) }
    }

    /// Returns the time to which the report is deferred, or `nil` to report now.
    ///
    /// A report that became due during a suspend or a logout is deferred so that the catch-up run can succeed first.
    private func deferredReportTime(expectedAt expected: Date, after event: TaskEvent) -> Date? {
        // A task that cron starts gets no later wakeup, so the report cannot be deferred.
        if case .runEnded(.manual, _) = event { return nil }
        let lateness = now.timeIntervalSince(expected)
        if event == .login || lateness > Self.latenessThreshold || lateness < -Self.staleReportDelay {
            return now + Self.staleReportDelay
        }
        return expected > now ? expected : nil
    }
}
