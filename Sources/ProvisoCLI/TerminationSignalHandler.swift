import Proviso
import ProvisoRuns
import ProvisoSystem

/// Handles termination signals for subcommands that have no workload to forward them to.
enum TerminationSignalHandler {
    /// Runs `operation` in a task, which a termination signal cancels so that its prompts are closed. A signal that the
    /// process ignores stays ignored.
    ///
    /// - Returns: `.killed` with the first signal received or, if there was none, the result of `operation`.
    static func run(_ operation: @escaping @Sendable () async throws -> ExitStatus) async throws -> ExitStatus
    {
        let receivedSignal = Promise<Int32>()
        let task = Task(operation: operation)
        let signals = SupervisorStateMachine.terminationSignals.filter { !Signals.isIgnored($0) }
        try Signals.handle(signals) { info in
            receivedSignal.fulfill(info.signal)
            task.cancel()
        }
        let result = await task.result
        return try receivedSignal.current.map { .killed(signal: $0) } ?? result.get()
    }
}
