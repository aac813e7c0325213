import Proviso
import ProvisoSystem

/// The operation that a run performs once its gate opens: a command, or a lease that a client holds.
package protocol Workload: Sendable {
    /// Starts the workload and returns its outcome once it has completely finished. Throws only if nothing started.
    func perform(_ attempt: AttemptContext) async throws -> RunOutcome
}

/// An event that the ``Runner`` sends to a running workload.
package enum ControlEvent: Hashable, Sendable {
    /// A monitored condition is no longer satisfied, and `--on-loss` applies.
    case lost(GateReport)
    /// A monitored condition was lost during the resume window. The workload pauses regardless of `--on-loss`.
    case pause(GateReport)
    /// All monitored conditions are satisfied again.
    case regained
    /// Terminates the workload, and ends the attempt with the given outcome.
    case stop(RunOutcome)
}

/// The inputs of one attempt of a ``Workload``.
package struct AttemptContext: Sendable {
    package let plan: RunPlan
    /// The working directory and the environment of the attempt.
    package let runContext: RunContext
    /// The verdicts at the time that the gate opened.
    package let report: GateReport
    package let controlEvents: AsyncStream<ControlEvent>
    package let clock: OperationClock
    let locks: [HeldLock]
    /// Sends an event to the run's observers.
    package let emit: @Sendable (RunEvent) -> Void
}
