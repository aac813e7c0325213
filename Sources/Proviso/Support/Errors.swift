/// An error that indicates that a timeout expired.
public struct TimeoutError: Error, Hashable, CustomStringConvertible {
    /// The timeout that expired.
    public let limit: Duration

    /// Creates an error for the timeout `limit`.
    public init(limit: Duration) { self.limit = limit }

    /// A message that includes the timeout.
    public var description: String { "timed out after \(limit.text)" }
}

/// An operation did not run because its conditions were not satisfied.
public struct BlockedError: Error, CustomStringConvertible {
    /// Each condition with its verdict and reason.
    public let report: GateReport

    /// A message that lists the conditions, one per line.
    public var description: String { "did not run:" + report.conditions.map { "\n  \($0)" }.joined() }
}

/// An operation was cancelled because a ``SustainedCondition`` was no longer satisfied.
public struct ConditionLostError: Error, CustomStringConvertible {
    /// The conditions that were no longer satisfied.
    public let report: GateReport

    /// A message that includes the verdict's reason.
    public var description: String { "stopped: \(report.verdict.reason)" }
}

/// An operation was added to a queue that had been closed, and did not run.
public struct QueueClosedError: Error, Hashable, CustomStringConvertible {
    /// A message with the cause and the remedy.
    public var description: String { "its queue is closed; add it before close(), or to another queue" }
}

/// A child operation failed because it would have deadlocked: it waited for something that waits for its parent.
public struct DeadlockError: Error, CustomStringConvertible {
    /// A description of each edge in the wait-for cycle.
    public let cycle: [String]

    /// A message that lists the cycle.
    public var description: String { "deadlock: " + cycle.joined(separator: "; ") }
}
