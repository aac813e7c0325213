import FoundationEssentials
import ProvisoRunStore

/// A pure state machine that determines whether a task is due and returns the actions to perform.
///
/// Every event first reconciles the state with the task file and the clock. A timer, a login and an edit therefore have
/// the same effect, and the next event compensates for a lost one.
package struct TaskStateMachine: Sendable {
    /// The delay, in seconds, beyond which a deadline is assumed to have passed during a suspend or a logout.
    package static let latenessThreshold: TimeInterval = 60
    /// The maximum number of prompts for one occurrence.
    package static let promptLimit: Int = 3
    /// The delay, in seconds, before an unanswered prompt is shown again.
    package static let promptInterval: TimeInterval = 3600
    /// The maximum number of consecutive rapid service restarts before the next restart is delayed.
    package static let restartLimit: Int = 10
    private static let restartDelay: TimeInterval = 3600

    package internal(set) var state: TaskState
    package var observations: TaskObservations
    let rules: TaskRules
    var actions: [TaskAction] = []
    let now: Date

    package init(state: TaskState, rules: TaskRules, observations: TaskObservations) {
        self.state = state
        self.rules = rules
        self.observations = observations
        now = observations.now
    }

    /// Updates ``state`` for `event`, and returns the actions to perform.
    ///
    /// The caller must persist the state before it starts the service or the command.
    package mutating func handle(_ event: TaskEvent) -> [TaskAction] {
        recoverFromKill()
        advanceSchedule(for: event)
        apply(event)
        reconcileDueRun()
        dispatchService(after: event)
        checkStaleness(after: event)
        return exchange(&actions, with: [])
    }

    /// Handles a command that is stored as running but whose process was lost to a kill or a power loss.
    private mutating func recoverFromKill() {
        guard !observations.isRunActive else { return }
        guard let commandStart = state.due?.workStart else {
            if observations.hasInterruptedCommand { actions.append(.reportInterruption) }
            return
        }
        // On a full disk, the run record can show a success that could not be written to the state file.
        if let lastSuccess = observations.lastSuccess,
            (commandStart...max(commandStart, now)).contains(lastSuccess)
        {
            state.due = nil
        } else if !retryInterruptedCommand() {
            actions.append(.reportInterruption)
        }
    }

    private mutating func apply(_ event: TaskEvent) {
        if event.origin == .service {
            let wasDispatched = state.dispatchTime.take() != nil
            if event == .serviceStarted, !wasDispatched { makeDue(.request, since: now, isResumed: false) }
        }
        // A dispatch that the previous service never consumed must not mask a later `systemctl start`.
        if event == .login || event == .serviceStopped { state.dispatchTime = nil }
        switch event {
        case .login: handleLogin()
        case .cancelRequested: if state.due?.workStart == nil { state.due = nil }
        case .triggerFired(let firing):
            state.lastFiring = firing
            state.hasPendingFiring = true
        case .triggerArmed: state.lastFiring = nil
        case .triggerErrorChanged(let error): state.triggerError = error
        case .runBegan(.service):
            state.due?.hasMergedOccurrence = false
            if state.due?.waitStart == nil { state.due?.waitStart = now }
        case .commandStarted:
            state.hasPendingFiring = false
            state.due?.attemptCount += 1
            state.due?.workStart = now
        case .attemptFailed(_, let retryTime):
            guard state.due?.workStart != nil else { break }
            state.due?.workStart = nil
            state.due?.waitStart = retryTime
        case .runEnded(let origin, let reason): endRun(from: origin, as: reason)
        case .timerElapsed, .check, .serviceStopped, .serviceStarted, .runBegan(.manual): break
        }
    }

    /// Resets the prompt deferral and the restart count, and re-arms the trigger.
    ///
    /// Triggers are not monitored during a logout, so the settle period starts again. A periodic trigger whose run has
    /// started stays disarmed.
    private mutating func handleLogin() {
        state.due?.nextPromptTime = nil
        state.due?.restartCount = 0
        let isFiringUnstarted = state.due?.cause == .trigger && state.due?.attemptCount == 0
        if isFiringUnstarted { state.due = nil }
        if isFiringUnstarted || (state.due?.cause != .trigger && state.lastFiring?.isPeriodic == false) {
            state.lastFiring = nil
        }
    }

    /// Makes the task due, or merges `cause` into the existing due run. Has no effect while the due run's command is
    /// running.
    mutating func makeDue(_ cause: DueRun.Cause, since: Date, isResumed: Bool) {
        guard var due = state.due else {
            state.due = DueRun(cause: cause, since: since)
            state.due?.waitStart = now
            state.due?.isResumed = isResumed
            return
        }
        guard due.workStart == nil else { return }
        due.isResumed = isResumed
        due.hasMergedOccurrence = true
        due.unansweredPromptCount = 0
        if due.cause == .request, cause == .schedule { due.cause = .schedule }
        due.waitStart = max(due.waitStart ?? now, now)
        state.due = due
    }

    /// Discards state that no longer applies to a disabled or edited task, and converts a pending firing into the due
    /// run.
    private mutating func reconcileDueRun() {
        if !rules.isEnabled || !rules.hasTriggers {
            state.hasPendingFiring = false
            state.lastFiring = nil
            state.triggerError = nil
        }
        if !rules.isEnabled { state.dispatchTime = nil }
        if let due = state.due, due.workStart == nil {
            let hasCause =
                switch due.cause {
                case .schedule: rules.calendar != nil
                case .trigger: rules.hasTriggers
                case .request: true
                }
            if !rules.isEnabled || !hasCause { state.due = nil }
        }
        guard state.hasPendingFiring else { return }
        if state.due == nil { state.due = DueRun(cause: .trigger, since: now) }
        if state.due?.cause == .trigger, state.due?.workStart == nil { state.hasPendingFiring = false }
    }

    /// Requests a service start if the task is due, subject to ``restartLimit``.
    ///
    /// The service runs for as long as the task is due. During a manual start, it blocks on the instance lock.
    private mutating func dispatchService(after event: TaskEvent) {
        guard var due = state.due, event.origin != .service, rules.isEnabled else { return }
        defer { state.due = due }
        if event == .login || event == .serviceStopped { due.isResumed = true }
        if event == .serviceStopped {
            let isRapid = due.lastRestart.map { now.timeIntervalSince($0) < Self.latenessThreshold } ?? false
            due.restartCount = isRapid ? due.restartCount + 1 : 1
            due.lastRestart = now
            guard due.restartCount <= Self.restartLimit else {
                actions += [.reportRestartLimit, .scheduleWakeup(now + Self.restartDelay)]
                return
            }
        }
        state.dispatchTime = now
        actions.append(.startService)
    }
}
