import FoundationEssentials

/// The state of a task that persists across logout, reboot and SIGKILL. Property names are JSON keys of its state file,
/// so they must not change.
package struct TaskState: Codable, Hashable, Sendable {
    /// The position up to which the occurrences of `every` have been processed.
    package struct ScheduleCursor: Codable, Hashable, Sendable {
        /// The calendar expression in effect.
        package var calendar: String
        /// Occurrences up to and including this time have been handled.
        package var handledUntil: Date
        /// The first occurrence after that, in the time zone of that moment, or `nil` if it is not known.
        package var nextOccurrence: Date?

        package init(calendar: String, handledUntil: Date, nextOccurrence: Date? = nil) {
            self.calendar = calendar
            self.handledUntil = handledUntil
            self.nextOccurrence = nextOccurrence
        }
    }

    /// The latest firing of a trigger that has remained satisfied since.
    package struct Firing: Codable, Hashable, Sendable {
        /// When a `time:` term of the trigger stops holding, if it has one.
        package let windowEnd: Date?
        /// Whether all terms depend on the clock alone, so that the trigger is known to hold until `windowEnd`.
        package let isPeriodic: Bool

        package init(windowEnd: Date?, isPeriodic: Bool) {
            self.windowEnd = windowEnd
            self.isPeriodic = isPeriodic
        }
    }

    /// The version of the format that this release writes.
    package static let currentVersion: Int = 1

    package private(set) var version: Int = TaskState.currentVersion
    package var schedule: ScheduleCursor?
    package var due: DueRun?
    /// When Proviso last requested a start of the task's service. The service clears it. A start while it is `nil` is a
    /// manual `systemctl start`, which makes the task due.
    package var dispatchTime: Date?

    /// The latest firing, or `nil` while the trigger is armed.
    package var lastFiring: Firing?
    /// Whether the trigger has fired again since the firing that `due` represents.
    package var hasPendingFiring: Bool = false
    /// The error message while the trigger cannot be evaluated.
    package var triggerError: String?

    /// The first occurrence since the last success that did not succeed, excluding expected skips.
    package var firstMissedOccurrence: Date?
    /// When a task with `stale` was first run or monitored. Staleness is measured from it until the first success.
    package var firstRun: Date?
    package var lastStaleReport: Date?
    /// When to report a staleness limit that passed during suspend or logout, if it still applies then.
    package var deferredStaleReport: Date?

    /// The state of a task that has never been enabled or run.
    package init() {}
}
