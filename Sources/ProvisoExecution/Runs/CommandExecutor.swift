import Proviso
@_spi(Providers) import ProvisoLogin
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// Performs the command runs of this process, sequentially.
struct CommandExecutor: Sendable {
    let signals: SignalRouter
    let console: any RunConsole
    let resumeWindow: ResumeWindow = ResumeWindow(clock: .system)
    private let sleepMonitor: Locked<Task<Void, Never>?> = Locked(nil)

    /// Installs this process's signal handlers. `terminationHandler` is passed to ``SignalRouter``.
    init(console: any RunConsole, terminationHandler: SignalRouter.TerminationHandler? = nil) throws {
        self.console = console
        signals = try SignalRouter(terminationHandler: terminationHandler)
    }

    /// Runs the command of `plan` once its gate opens, and records the run if it has a name.
    ///
    /// - Parameters:
    ///   - plan: The command, its gate and its options.
    ///   - context: The scope, providers and environment of the run.
    ///   - delegate: The task's run delegate, or `nil` if the run is not a task's.
    ///   - initiator: The connection to the user who started a system task.
    ///   - observers: Observers that finish before the record is completed. `nil` elements are ignored.
    ///   - onRecordError: Called at the end if the record could not be written. The default prints the error.
    ///   - configure: Called with the runner before the run begins.
    /// - Throws: An error if the initial record cannot be written, unless the run is a task's.
    func perform(
        _ plan: RunPlan, in context: RunContext, delegate: (any RunDelegate)? = nil,
        initiator: InitiatorConnection? = nil, observers: [(any RunObserver)?],
        onRecordError: (@Sendable (any Error) -> Void)? = nil, configure: (Runner) -> Void
    ) async throws -> RunOutcome {
        let recordObserver = try RunRecordObserver(
            plan, in: context, initiator: initiator?.user,
            onError: onRecordError ?? { console.printError("\($0)") })
        let workload = CommandWorkload(
            router: signals, livenessFiles: recordObserver?.livenessFiles ?? [],
            outputHandler: initiator?.forwardOutput, beforeExec: { console.flush() })
        let runner = Runner(
            plan, workload: workload, in: context, for: .caller, queue: AsyncOperationQueue(clock: .system),
            resumeWindow: resumeWindow, delegate: delegate)
        let inhibitor =
            plan.keepsAwake ? SleepInhibitorObserver(for: plan, in: context, console: console) : nil
        let allObservers = [console, initiator, inhibitor] + observers + [recordObserver]
        if !plan.gate.clauses.isEmpty { monitorSleep() }
        configure(runner)
        let outcome = await signals.run(runner, observers: allObservers.compactMap(\.self))
        if outcome != .cancelled { await workload.flushOutput() }
        return outcome
    }

    /// Starts forwarding logind's `PrepareForSleep` signals to `resumeWindow`. Without logind, the window detects a
    /// resume from the clock.
    func monitorSleep() {
        sleepMonitor.withLock { monitor in
            guard monitor == nil else { return }
            monitor = Task {
                // Most runs finish within this delay, and so never connect to the system bus.
                try? await OperationClock.system.sleep(for: .milliseconds(100))
                while (try? await SuspendMonitor().monitor(resumeWindow.handleSleepSignal)) != nil {}
            }
        }
    }
}
