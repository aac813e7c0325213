import FoundationEssentials

/// A task's pending or active run. Property names are JSON keys of the task's state file, so they must not change.
package struct DueRun: Codable, Hashable, Sendable {
    /// The event that made the task due.
    package enum Cause: String, Codable, Sendable {
        /// An occurrence of `every`.
        case schedule
        /// A firing of `whenever`.
        case trigger
        /// `systemctl start` of the task's service, or the Retry button.
        case request
    }

    package var cause: Cause
    /// When the task became due.
    package let since: Date
    /// Whether it is a resumed or catch-up run, whose attempts may start only after they have been persisted.
    package var isResumed: Bool = false

    /// When the wait for the next attempt began or, during a retry delay, will begin. `nil` means on resumption.
    package var waitStart: Date?
    /// Whether an occurrence was merged after the current wait began, and therefore gets a full wait of its own.
    package var hasMergedOccurrence: Bool = false

    /// How many attempts have started.
    package var attemptCount: Int = 0
    /// When the current attempt started, or `nil` if the workload is not running.
    package var workStart: Date?

    package var unansweredPromptCount: Int = 0
    /// When an unanswered prompt is shown again, unless the user returns sooner.
    package var nextPromptTime: Date?

    /// The number of times that the service has crashed in quick succession. `lastRestart` is the time of the latest.
    package var restartCount: Int = 0
    package var lastRestart: Date?

    /// Creates a run that became due at `since`, and whose wait begins then.
    package init(cause: Cause, since: Date) {
        self.cause = cause
        self.since = since
        waitStart = since
    }
}
