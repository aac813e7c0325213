import Glibc
import Proviso
import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

/// Routes this process's signals to the running command, or else to the waiting run.
///
/// It blocks and handles signals process-wide, so only an executable may create one, and at most one.
package final class SignalRouter: Sendable {
    /// Handles SIGTERM in a systemd unit, where it means that the unit is stopping and must not be forwarded.
    package typealias TerminationHandler = @Sendable (_ activeRunner: Runner) -> Void

    private struct State {
        var runner: Runner?
        var supervisor: ProcessSupervisor?
        /// The termination signals that have arrived since the latest command started.
        var receivedSignals: [Int32] = []
        var hasSupervised: Bool = false
        var wasCancelledByInitiator: Bool = false
    }

    /// Fulfilled with the first signal that requests termination of the process.
    package let terminationSignal: Promise<Int32> = Promise()
    private let terminationHandler: TerminationHandler?
    private let state: Locked<State> = Locked(State())

    /// Blocks the signals and starts to handle them. Without `terminationHandler`, SIGTERM is routed like the others.
    package init(terminationHandler: TerminationHandler? = nil) throws {
        self.terminationHandler = terminationHandler
        try Signals.handle([Signals.cancellation]) { info in
            self.cancelRun(byInitiator: info.value == RunStore.initiatorCancellationValue)
        }
        try Signals.handle(
            SupervisorStateMachine.terminationSignals + [SIGTSTP, SIGCONT, SIGCHLD, SIGWINCH], with: route)
    }

    /// Whether the latest cancellation came from the run's initiator, who is authorized only to start the task.
    package var wasCancelledByInitiator: Bool { state.current.wasCancelledByInitiator }

    /// Whether the termination handler has received SIGTERM.
    var isUnitStopping: Bool { terminationHandler != nil && terminationSignal.current == SIGTERM }

    /// Executes `runner` with signals routed to it. Calls must not overlap.
    package func run(_ runner: Runner, observers: [any RunObserver]) async -> RunOutcome {
        state.withLock { $0.runner = runner }
        defer { state.withLock { $0.runner = nil } }
        if let signal = terminationSignal.current { runner.stopIfWaiting(as: .signaled(signal)) }
        return await runner.run(observers: observers)
    }

    /// Cancels the run in progress, if there is one.
    package func cancelRun(byInitiator: Bool) {
        state.withLock { $0.wasCancelledByInitiator = byInitiator }
        state.current.runner?.stop(as: .cancelled)
    }

    /// Returns the result of `body`, or cancels it and returns `nil` once ``terminationSignal`` is fulfilled.
    package func runUntilTerminated<Success: Sendable>(_ body: @escaping @Sendable () async throws -> Success)
        async throws -> Success?
    {
        let task = Task(operation: body)
        let cancellationTask = Task {
            _ = try await terminationSignal.valueUnlessCancelled
            task.cancel()
        }
        defer { cancellationTask.cancel() }
        let result = await task.result
        return terminationSignal.current == nil ? try result.get() : nil
    }

    /// Starts to handle SIGTTIN and SIGTTOU. Call it only just before a command starts, because a terminal prompt needs
    /// their default dispositions.
    func handleTerminalSignals() throws {
        guard !state.withLock({ exchange(&$0.hasSupervised, with: true) }) else { return }
        try Signals.handle([SIGTTIN, SIGTTOU], with: route)
    }

    /// Runs `supervisor`, and routes signals to it until it finishes.
    ///
    /// - Returns: Its outcome, and the signal that requested termination of the command, if any.
    func supervise(_ supervisor: ProcessSupervisor) async -> (outcome: RunOutcome, signal: Int32?) {
        state.withLock { state in
            state.supervisor = supervisor
            state.receivedSignals = []
        }
        let outcome = await supervisor.run()
        // A signal that the command handled and survived, such as SIGHUP for "reload", is not a termination request.
        // Ctrl-C signals only the command's foreground group, so it is inferred from the exit code.
        let code = outcome.exitStatus(blockedStatus: nil).code
        let wasInterrupted = await supervisor.hadTerminal && code == 128 + SIGINT
        let finalState = state.withLock { state in
            defer { state.supervisor = nil }
            return state
        }
        let signal =
            finalState.receivedSignals.first { [SIGINT, SIGQUIT, SIGTERM, code - 128].contains($0) }
            ?? (wasInterrupted ? SIGINT : nil)
        if let signal {
            terminationSignal.fulfill(signal)
            finalState.runner?.stopRetrying(otherwise: outcome)
        }
        return (outcome, signal)
    }

    @Sendable private func route(_ info: Signals.SignalInfo) {
        let signal = info.signal
        let current = state.current
        let isTermination =
            SupervisorStateMachine.terminationSignals.contains(signal) && !Signals.isIgnored(signal)
        if signal == SIGTERM, let terminationHandler {
            terminationSignal.fulfill(signal)
            current.runner.map(terminationHandler)
        } else if let supervisor = current.supervisor {
            if isTermination { state.withLock { $0.receivedSignals.append(signal) } }
            supervisor.receive(info)
        } else if isTermination {
            terminationSignal.fulfill(signal)
            current.runner?.stopIfWaiting(as: .signaled(signal))
            current.runner?.stopRetrying(otherwise: .signaled(signal))
        } else if signal == SIGCHLD, current.hasSupervised {
            ProcessTree.reapOrphans()
        } else if SupervisorStateMachine.suspendSignals.contains(signal), !Signals.isIgnored(signal) {
            Signals.performDefaultAction(of: SIGTSTP)
        }
    }
}
