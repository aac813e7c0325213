import FoundationEssentials
import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// Drives the ``TaskStateMachine`` of one task: collects its inputs, persists the new state and performs the actions.
final class TaskStateController: Sendable {
    /// The result of one event.
    struct Transition: Sendable {
        let state: TaskState
        /// The error from saving the state, if any.
        var storageError: (any Error)?
        /// The time of the next check, or `nil` if none is needed.
        var wakeup: Date?
    }

    private static let killedOutcome: RunOutcome = .interrupted(
        cause: "it was killed, or the machine lost power", status: .killed(signal: 9))
    private static let restartLimitOutcome: RunOutcome = .setupFailed(
        ProvisoError(.failed, "its service exited repeatedly, and will be restarted in an hour"))

    let name: TaskName
    let context: RunContext
    let store: TaskStore
    let notifier: TaskNotifier
    let units: TaskUnits
    let stateFile: TaskStateFile
    private let loader: TaskStateLoader
    /// The state that a run in this process failed to save. Later events use it, so that a full disk does not stop the
    /// run.
    private let unsavedState: Locked<TaskState?> = Locked(nil)

    init(_ name: TaskName, in context: RunContext, console: any RunConsole) throws {
        self.name = name
        self.context = context
        store = try TaskStore(in: context)
        notifier = TaskNotifier(name: name, context: context, console: console)
        units = try TaskUnits(of: name, in: context)
        stateFile = try TaskStateFile(name.resourceName, in: context.directories)
        loader = TaskStateLoader(name: name, context: context, file: stateFile)
    }

    /// Loads the task. Throws if its file or its schedule is invalid.
    func loadTask() throws -> SavedTask {
        let task = try store.load(name)
        _ = try task.calendar
        return task
    }

    /// Records a run that `error` prevented from starting.
    func recordFailure(_ error: any Error, initiator: RunRecord.Initiator? = nil) {
        RunRecordObserver.recordFailure(
            error, named: name.resourceName, in: context, initiator: initiator,
            status: ExitCode.error.rawValue)
    }

    /// Applies `event` to the task's state, and performs the resulting actions.
    ///
    /// - Parameters:
    ///   - event: The event to apply.
    ///   - task: The current task definition.
    ///   - failure: The notification to show if the event results in `reportFailure`.
    ///   - schedulesWakeup: Whether to create the wakeup timer. If false, the caller must schedule the returned
    ///     `wakeup`.
    @discardableResult
    func send(
        _ event: TaskEvent, to task: SavedTask, failure: RunNotification? = nil, schedulesWakeup: Bool = true
    ) async throws -> Transition {
        let transition: Transition
        if let unchanged = try evaluateWithoutLock(event, task) {
            transition = unchanged
        } else {
            let lock = try await name.stateLock(in: context.scope).acquire()
            defer { withExtendedLifetime(lock) {} }
            transition = try await evaluateAndStore(event, task, failure: failure)
        }
        if schedulesWakeup, let time = transition.wakeup {
            // Failure is expected at logout and shutdown. The next login schedules the wakeup again.
            try? await SharedUnits(in: context).scheduleWakeup(at: time)
        }
        return transition
    }

    /// Saves the initial state of a task that is disabled or has units of version 0.2.0. Call it before writing the
    /// units.
    func initializeState(of task: SavedTask) async throws {
        guard task.isAutomatic, !units.isEnabled || units.areVersion1 else { return }
        let lock = try await name.stateLock(in: context.scope).acquire()
        defer { withExtendedLifetime(lock) {} }
        let rules = try task.makeRules(isEnabled: units.isEnabled)
        var state = try loader.load(rules: rules).state
        if !units.isEnabled {
            state.schedule = rules.calendar.map { .init(calendar: $0, handledUntil: Date()) }
        }
        try stateFile.save(state)
    }

    /// The lock-free fast path for events that change nothing, such as a login when the task is not due. Returns `nil`
    /// if the event requires the state lock.
    private func evaluateWithoutLock(_ event: TaskEvent, _ task: SavedTask) throws -> Transition? {
        let rules = try task.makeRules(isEnabled: units.isEnabled)
        guard unsavedState.current == nil, case let loaded = try loader.load(rules: rules), !loaded.isRebuilt
        else { return nil }
        let (observations, hasInterruptedRuns) = try collectObservations(event, loaded.state, rules)
        var machine = TaskStateMachine(state: loaded.state, rules: rules, observations: observations)
        guard !hasInterruptedRuns, machine.occurrenceSearchStart(for: event) == nil else { return nil }
        let actions = machine.handle(event)
        guard machine.state == loaded.state, actions.allSatisfy({ $0.wakeup != nil }) else { return nil }
        return Transition(state: machine.state, wakeup: actions.compactMap(\.wakeup).min())
    }

    /// Applies `event` and saves the state. The caller must hold the state lock.
    ///
    /// Notifications are sent before the state is saved, so that a kill in between duplicates one instead of losing it.
    private func evaluateAndStore(_ event: TaskEvent, _ task: SavedTask, failure: RunNotification?)
        async throws -> Transition
    {
        let rules = try task.makeRules(isEnabled: units.isEnabled)
        let loaded =
            try unsavedState.current.map { .init(state: $0, isRebuilt: true) } ?? loader.load(rules: rules)
        if let loadError = loaded.loadError {
            await notifier.report("lost its state, which was rebuilt from its records", because: loadError)
            stateFile.renameAsDamaged()
        }
        let (observations, hasInterruptedRuns) = try collectObservations(event, loaded.state, rules)
        var machine = TaskStateMachine(state: loaded.state, rules: rules, observations: observations)
        if let start = machine.occurrenceSearchStart(for: event), let calendar = rules.calendar {
            let now = observations.now
            // If the calendar cannot be evaluated, `timerElapsed` counts as an on-time occurrence, so that none is lost.
            machine.observations.occurrences =
                (try? await CalendarExpression(calendar).occurrences(after: start, now: now))
                ?? (event == .timerElapsed ? .init(first: now, isOnTime: true, next: nil) : nil)
        }
        let actions = machine.handle(event)
        await report(actions, about: task, failure: failure, lastSuccess: machine.observations.lastSuccess)
        var transition = Transition(state: machine.state, wakeup: actions.compactMap(\.wakeup).min())
        do {
            if loaded.isRebuilt || machine.state != loaded.state { try stateFile.save(machine.state) }
        } catch {
            transition.storageError = error
        }
        unsavedState.withLock {
            $0 = transition.storageError != nil && event.origin != nil ? machine.state : nil
        }
        if hasInterruptedRuns { try context.runStore().archiveInterruptedRuns(named: name.resourceName) }
        if actions.contains(.startService) { await startService(after: event, transition) }
        return transition
    }

    /// Starts the task's service. The caller must hold the state lock, so that the service cannot exit between the
    /// decision and the start request.
    private func startService(after event: TaskEvent, _ transition: Transition) async {
        if let error = transition.storageError {
            // Without a saved state, a resumed or catch-up run would be repeated after every reboot.
            let isNew = if case .triggerFired = event { true } else { event == .timerElapsed }
            guard isNew, transition.state.due?.isResumed == false else {
                if event.origin == nil {
                    await notifier.report("is due, but cannot be started", because: error)
                }
                return
            }
        }
        do { try await units.startService() } catch {
            // The unit or the manager is stopping, so the task remains due until the next login or occurrence.
            var state = transition.state
            state.dispatchTime = nil
            try? stateFile.save(state)
        }
    }

    /// Collects the observations that `event` requires, and whether any interrupted run's record needs archiving.
    private func collectObservations(_ event: TaskEvent, _ state: TaskState, _ rules: TaskRules) throws -> (
        TaskObservations, hasInterruptedRuns: Bool
    ) {
        let runStore = try context.runStore()
        var observations = TaskObservations(now: Date())
        let hasExplicitLimit = if case .afterLastSuccess = rules.staleness { true } else { false }
        if hasExplicitLimit || state.firstMissedOccurrence != nil || state.due?.workStart != nil {
            observations.lastSuccess = try? runStore.lastSuccess(of: name.resourceName)
        }
        switch event {
        case .commandStarted, .attemptFailed, .runEnded:
            observations.isRunActive = true
            if case .commandStarted = event { observations.runningSince = observations.now }
            return (observations, false)
        case .runBegan: break
        default:
            let running = (try? runStore.activeRuns(named: name.resourceName))?.first { $0.state == .running }
            observations.runningSince = running.flatMap { $0.attempts?.last?.started ?? $0.started }
            if state.due?.workStart != nil {
                let verdict = try name.instanceLock(in: context.scope).evaluate(ConditionContext())
                observations.isRunActive = !verdict.isSatisfied
            }
        }
        let interrupted = runStore.interruptedRuns(named: name.resourceName)
        observations.hasInterruptedCommand = interrupted.contains { [.running, .paused].contains($0.state) }
        return (observations, !interrupted.isEmpty)
    }

    /// Sends the notifications for `actions` in reverse order, because each replaces the previous one and a failure
    /// takes precedence over staleness.
    private func report(
        _ actions: [TaskAction], about task: SavedTask, failure: RunNotification?, lastSuccess: Date?
    ) async {
        guard let plan = try? task.makePlan() else { return }
        let scope = context.scope
        for action in actions.reversed() {
            let notification: RunNotification? =
                switch action {
                case .reportFailure: failure
                case .reportInterruption: RunNotification(Self.killedOutcome, of: plan, scope: scope)
                case .reportRestartLimit: RunNotification(Self.restartLimitOutcome, of: plan, scope: scope)
                case .reportStale(let limit):
                    RunNotification(
                        stale: plan, limit: limit,
                        lastSuccess: lastSuccess
                            ?? (try? context.runStore().lastSuccess(of: name.resourceName)), scope: scope)
                case .startService, .scheduleWakeup: nil
                }
            guard let notification else { continue }
            let isRequested = if case .reportStale = action { plan.stalenessLimit != nil } else { false }
            let isShown = isRequested || plan.notificationPolicy != .never
            await notifier.report(notification, about: task, isShown: isShown)
        }
    }
}

extension TaskAction {
    fileprivate var wakeup: Date? { if case .scheduleWakeup(let time) = self { time } else { nil } }
}
