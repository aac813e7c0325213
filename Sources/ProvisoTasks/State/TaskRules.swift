import FoundationEssentials
import Proviso

/// The configuration input of the ``TaskStateMachine``, derived from the task's file and units.
package struct TaskRules: Hashable, Sendable {
    /// The policy for reporting a task that has no recent success.
    package enum StalenessRule: Hashable, Sendable {
        case never
        /// Report once, this long after the first missed occurrence. This is the default for a scheduled task.
        case afterMissedOccurrence(Duration)
        /// Report daily, starting this long after the last success. The `stale` setting selects this.
        case afterLastSuccess(Duration)
    }

    /// Whether the task's timer or trigger unit is installed.
    package var isEnabled: Bool = true
    /// The `every` setting as a systemd calendar expression, or `nil` if the task has no schedule.
    package var calendar: String?
    package var hasTriggers: Bool = false
    package var retries: Int = 0
    /// The `wait` setting, or `nil` if it is not set.
    package var wait: WaitPolicy?
    package var staleness: StalenessRule = .never
    /// The modification time of the task file.
    package var editTime: Date = .distantPast

    package init() {}
}

/// The runtime input of the ``TaskStateMachine``, read from the clock, the instance lock and the run records.
package struct TaskObservations: Hashable, Sendable {
    /// The schedule's occurrences after the schedule cursor.
    package struct Occurrences: Hashable, Sendable {
        /// The earliest unhandled occurrence, or `nil` if none has passed.
        package let first: Date?
        /// Whether an occurrence passed within the last ``TaskStateMachine/latenessThreshold`` seconds. If not, the run
        /// is a catch-up run.
        package let isOnTime: Bool
        /// The earliest future occurrence.
        package let next: Date?

        package init(first: Date?, isOnTime: Bool, next: Date?) {
            self.first = first
            self.isOnTime = isOnTime
            self.next = next
        }
    }

    package var now: Date
    /// Whether a process that began its run before this event still holds the task's instance lock.
    package var isRunActive: Bool = false
    /// The recorded start time of the running command, or `nil` if none is running or it is paused.
    package var runningSince: Date?
    /// Whether a record is in the running or paused state although its process has died.
    package var hasInterruptedCommand: Bool = false
    package var lastSuccess: Date?
    /// Required only if ``TaskStateMachine/occurrenceSearchStart(for:)`` returns a time.
    package var occurrences: Occurrences?

    package init(now: Date) { self.now = now }
}
