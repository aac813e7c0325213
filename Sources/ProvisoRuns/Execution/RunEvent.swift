import Proviso

/// A progress event of a run. The final result is a ``RunOutcome``.
package enum RunEvent: Hashable, Sendable {
    case waiting(GateReport)
    case preparing(condition: String)
    case prompting(condition: String)
    /// An informational message for the user.
    case info(String)
    /// The gate has opened, and the workload is about to start.
    case started(GateReport)
    /// The workload is being terminated. The report is that of the lost condition, or `nil` for any other cause.
    case stopping(GateReport?)
    /// All processes of the workload are frozen.
    case paused(GateReport)
    case resumed
    /// Some processes could not be paused or terminated. The message names them and the cause.
    case controlFailed(String)
    /// The command has exited, but the named background jobs are still running.
    case waitingForJobs(jobs: String)
    /// The tail of an attempt's captured output.
    case outputCaptured([UInt8])
    /// Attempt number `attempt` failed with the given outcome, and the next starts after `delay`.
    case retrying(attempt: Int, RunOutcome, delay: Duration)
    /// A retry did not start, for the reason that the outcome gives.
    case retryAbandoned(RunOutcome)

    /// Converts an event of the gate's operation, or returns `nil` if it has no equivalent.
    package init?(_ event: OperationEvent) {
        switch event {
        case .waiting(let report): self = .waiting(report)
        case .preparing(let name): self = .preparing(condition: name)
        case .asking(let name): self = .prompting(condition: name)
        case .notice(let message): self = .info(message)
        default: return nil
        }
    }
}
