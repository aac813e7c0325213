import FoundationEssentials
import Proviso

/// The deadline calculations of `--stale`, which runs and tasks share.
package enum Staleness {
    /// The interval between reports for a name that remains stale.
    package static let repeatInterval: TimeInterval = 86_400
    /// How long a report is deferred after the workload starts, because the workload may succeed.
    package static let runningGracePeriod: TimeInterval = 3600
    /// How early a report may be sent, so that a daily timer that fires slightly early does not skip a day.
    private static let repeatTolerance: TimeInterval = 600

    /// Returns the time at which a name whose last success was at `since` becomes stale. If `since` is later than
    /// `now`, the timestamp is unreliable and the name is stale immediately.
    package static func deadline(since: Date, limit: Duration, now: Date) -> Date {
        since > now ? now : since + max(limit.seconds, 0.001)
    }

    /// Returns when the next report is due, which is `now` or earlier if it is due already.
    package static func nextNotificationTime(since: Date, limit: Duration, lastNotification: Date?, now: Date)
        -> Date
    {
        let staleTime = deadline(since: since, limit: limit, now: now)
        guard let lastNotification, lastNotification <= now else { return staleTime }
        let repeatTime = lastNotification + repeatInterval
        return max(staleTime, now >= repeatTime - repeatTolerance ? min(now, repeatTime) : repeatTime)
    }
}
