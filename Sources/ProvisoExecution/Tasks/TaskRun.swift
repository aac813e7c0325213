import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// One run of a task. It is the ``Runner``'s delegate, and translates the run's progress into ``TaskEvent`` values.
final class TaskRun: RunDelegate, RunObserver {
    /// The mutable state of the run.
    private struct State {
        var runner: Runner?
        var environment: (context: RunContext, settings: TaskEnvironment)?
        /// Ends the run when the task file is edited. It is set only from the start of a wait until the next attempt.
        var editWatcher: Task<Void, any Error>?
        var stalenessTimer: Task<Void, any Error>?
        var hasWaited: Bool = false
        var hasStarted: Bool = false
        var isCommandRunning: Bool = false
        var storageError: (any Error)?
    }

    let startPosition: RunPosition
    private let task: SavedTask
    private let plan: RunPlan
    private let rules: TaskRules
    /// The due run that this performs, or `nil` for a manual start.
    private let due: DueRun?
    /// Whether the user requested this run after a failure, as with the Retry button. A blocked retry is then reported.
    private let isRequestedRetry: Bool
    private let session: TaskSession
    private let output: OutputTailObserver = OutputTailObserver()
    private let state: Locked<State> = Locked(State())

    init(_ task: SavedTask, due: DueRun?, in session: TaskSession) throws {
        self.task = task
        self.due = due
        self.session = session
        let previousState =
            due?.cause == .request
            ? try? session.context.runStore().lastFinalState(of: task.name.resourceName) : nil
        isRequestedRetry = [.failed, .stopped, .interrupted].contains(previousState)
        plan = try task.makePlan(withTriggers: due != nil)
        rules = try task.makeRules(isEnabled: session.controller.units.isEnabled)
        startPosition = due?.startPosition(under: rules, now: Date()) ?? RunPosition(wait: plan.gate.wait)
    }

    private var origin: TaskEvent.Origin { due == nil ? .manual : .service }
    private var context: RunContext { session.context }
    private var notifier: TaskNotifier { session.controller.notifier }

    /// Performs the run, and returns its outcome and the exit status for this process. After a success in a unit, moves
    /// any remaining daemons out of the unit.
    ///
    /// - Parameter wakeup: The time of the next staleness check, or `nil` if none is needed.
    func perform(checkingStalenessAt wakeup: Date?) async throws -> (RunOutcome, status: ExitStatus) {
        if let wakeup, !rules.isEnabled { checkStaleness(at: wakeup) }
        let outcome = try await session.executor.perform(
            plan, in: context, delegate: self, initiator: session.initiator, observers: [output, self],
            onRecordError: recordStorageError
        ) { runner in
            state.withLock { $0.runner = runner }
            session.initiator?.attach(runner, signals: session.signals)
        }
        let finalState = state.withLock { exchange(&$0, with: State()) }
        if let error = finalState.storageError {
            session.executor.console.printError("\(error)")
            if !outcome.isFailure { await notifier.report("could not be recorded", because: error) }
        }
        if session.isInUnit, outcome.state == .succeeded {
            do { try await DaemonRelocator(name: task.name, scope: context.scope).relocate() } catch {
                await notifier.report("left a daemon, which is stopped", because: error)
            }
        }
        return (outcome, outcome.exitStatus(blockedStatus: plan.blockedStatus))
    }

    // MARK: RunDelegate

    func makeGateContext() async throws -> RunContext {
        // Revalidate before each exec: during a long wait, a mount can replace a program, and root can revoke `allow`.
        try await loadEnvironment().validatingBeforeExec { [self] in
            try requireUnchangedFile()
            _ = try TaskEnvironment(of: task, in: context)
        }
    }

    func decoratePrompt(_ prompt: any OperationCondition) -> any OperationCondition {
        guard let due else { return prompt }
        return DeferredPromptCondition(
            prompt, deferredUntil: due.nextPromptTime, resumeWindow: session.executor.resumeWindow)
    }

    func waitPolicy(for blockers: Set<Blocker>, remaining: WaitPolicy) -> WaitPolicy? {
        guard let due else { return remaining }
        return due.waitPolicy(for: blockers, remaining: remaining, under: rules)
    }

    func beginAttempt() async throws -> RunContext {
        // The unit is stopping. Suspend until `UnitStopHandler` has determined the cause and cancels the run.
        if session.signals.terminationSignal.current != nil { try await Promise<Void>().valueUnlessCancelled }
        state.withLock { $0.editWatcher.take() }?.cancel()
        try requireUnchangedFile()
        let current = state.current
        let freshContext = !current.hasWaited && context.scope == .user ? current.environment?.context : nil
        let attemptContext = if let freshContext { freshContext } else { try await loadEnvironment() }
        if let error = await send(.commandStarted(origin)), due?.isResumed == true {
            throw ProvisoError(
                .failed, "a resumed or missed run starts only after the task state is stored",
                underlying: error)
        }
        return attemptContext
    }

    func shouldRetry(after delay: Duration) async -> Bool {
        guard !rules.isEnabled || session.controller.units.isEnabled else { return false }
        await send(.attemptFailed(origin, retryTime: Date() + delay.seconds))
        state.withLock { $0.isCommandRunning = false }
        return true
    }

    // MARK: RunObserver

    func handle(_ event: RunEvent) {
        switch event {
        case .started:
            state.withLock { state in
                state.hasStarted = true
                state.isCommandRunning = true
            }
        case .waiting, .prompting, .preparing, .retrying: watchForEdit()
        default: break
        }
    }

    func finish(_ outcome: RunOutcome) async {
        let current = state.current
        current.editWatcher?.cancel()
        current.stalenessTimer?.cancel()
        let reason = classify(outcome, current)
        let mask = SecretMask(current.environment?.settings.fileVariables ?? [])
        let makeNotification = { [self] (outcome: RunOutcome) in
            RunNotification(outcome, of: plan, output: output.text, scope: context.scope, mask: mask.apply)
        }
        if reason == .succeeded { notifier.close() }
        // If the state machine reports a blocked, resumed run, the failure is that its earlier attempt was not retried.
        let failure: RunOutcome =
            outcome.isFailure
            ? outcome
            : .setupFailed(ProvisoError(.failed, "it could not be attempted again: \(outcome.detail ?? "")"))
        await send(.runEnded(origin, reason), failure: reason == .succeeded ? nil : makeNotification(failure))
        if plan.notificationPolicy == .always, !outcome.isFailure, reason != .aborted {
            await notifier.report(makeNotification(outcome), about: task)
        }
    }

    // MARK: Private

    /// Maps `outcome` to the end reason for the state machine.
    private func classify(_ outcome: RunOutcome, _ current: State) -> TaskEvent.RunEndReason {
        let signal = session.signals.terminationSignal.current
        // A user who is authorized only to start a system task cannot cancel its due run.
        let isOwner =
            session.initiator.map { $0.user.uid == 0 || !session.signals.wasCancelledByInitiator } ?? true
        switch outcome {
        case _ where outcome.state == .succeeded: return .succeeded
        case .cancelled: return isOwner ? .cancelled : .aborted
        case .signaled, .clientDisconnected, .superseded, .alreadyRunning, .abandoned: return .aborted
        case .interrupted: return current.isCommandRunning ? .interrupted : .aborted
        case .blocked(let report) where report.verdict.kind == .refused: return .refused
        case .blocked(let report):
            let blockers = current.runner?.blockers(in: report) ?? []
            if blockers.contains(.unansweredPrompt) { return .unanswered }
            let isFailure = outcome.isFailure && blockers.isDisjoint(with: [.notOverdue, .triggerEnded])
            if isRequestedRetry || isFailure { return .failedToStart }
            return .skipped(isExpected: !blockers.isDisjoint(with: [.timeWindow, .notOverdue]))
        default:
            guard current.hasStarted else { return .failedToStart }
            // A command that fails after `SIGTERM` most likely failed because of the shutdown.
            if signal == SIGTERM, current.isCommandRunning { return .interrupted }
            return signal == SIGINT ? .cancelled : .failed
        }
    }

    /// Sends `event` to the state controller. Returns the error if the new state could not be stored.
    @discardableResult
    private func send(_ event: TaskEvent, failure: RunNotification? = nil) async -> (any Error)? {
        // The unstructured task lets the transition complete even if the run is cancelled.
        let sending = Task { try await session.controller.send(event, to: task, failure: failure) }
        let error: (any Error)?
        do { error = try await sending.value.storageError } catch let sendError { error = sendError }
        error.map(recordStorageError)
        return error
    }

    @Sendable private func recordStorageError(_ error: any Error) {
        state.withLock { $0.storageError = $0.storageError ?? error }
    }

    private func loadEnvironment() async throws -> RunContext {
        let loaded = try await session.environmentLoader.load(task)
        state.withLock { $0.environment = loaded }
        return loaded.context
    }

    /// Returns whether `loaded` equals `task`. An initiator is authorized for the exact bytes of the file; otherwise
    /// only the settings are compared.
    @Sendable private func isUnchanged(_ loaded: Result<SavedTask, any Error>) -> Bool {
        guard let current = try? loaded.get() else { return false }
        return session.initiator == nil
            ? current.hasSameSettings(as: task) : current.file.bytes == task.file.bytes
    }

    /// Throws `SupersededError` if the task file has changed since the run began.
    private func requireUnchangedFile() throws {
        let readFile = { try? FileDescriptor.contents(of: self.task.file.path, limit: TaskFile.sizeLimit) }
        if context.scope == .user, readFile() == task.file.bytes { return }
        guard isUnchanged(Result { try session.store.load(task.name) }) else { throw SupersededError() }
    }

    private func watchForEdit() {
        state.withLock { state in
            state.hasWaited = true
            guard state.editWatcher == nil else { return }
            state.editWatcher = Task { [runner = state.runner] in
                try await session.store.waitForEdit(of: task.name, isUnchanged: isUnchanged)
                runner?.stopIfWaiting(as: .superseded)
            }
        }
    }

    /// Checks staleness with an in-process timer during the run, because a task without units may have no systemd to
    /// schedule a wakeup.
    private func checkStaleness(at firstTime: Date) {
        let timer = Task<Void, any Error> {
            var next: Date? = firstTime
            while let time = next {
                try await OperationClock.system.sleep(for: .seconds(time.timeIntervalSinceNow))
                next =
                    state.current.isCommandRunning
                    ? Date() + Staleness.runningGracePeriod
                    : try await session.controller.send(.check, to: task).wakeup
            }
        }
        state.withLock { $0.stalenessTimer = timer }
    }
}
