import FoundationEssentials
import ProvisoRunStore
import ProvisoTasks
import TestSupport
import Testing

/// Checks seeded random event sequences against an independent reference model of when a run is pending.
@Suite(.timeLimit(.minutes(5)))
struct TaskStatePropertyTests {
    @Test(arguments: [false, true])
    func dueRunIsNeverLostDuplicatedOrSilentlyDropped(hasTrigger: Bool) {
        var attemptCount = 0
        for seed in 0..<SeededGenerator.scaledCaseCount(400) {
            var model = TaskModel(seed: seed, hasTrigger: hasTrigger)
            for _ in 0..<80 where model.violation == nil { model.step() }
            attemptCount += model.totalAttemptCount
            if let violation = model.violation {
                Issue.record("Seed \(seed): \(violation), after \(model.history.suffix(15))")
                return
            }
        }
        #expect(attemptCount > 1000, "the generated sequences must start the command")
    }
}

/// A reference model of one task, its service manager, its processes and its user.
private struct TaskModel {
    /// The state of the service process or of the manual start's process.
    private enum Phase {
        case stopped
        /// The service waits for the instance lock.
        case queued
        case waiting
        case running
    }

    private(set) var violation: String?
    private(set) var history: [String] = []
    private(set) var totalAttemptCount: Int = 0
    private var random: SeededGenerator
    private var simulator: TaskSimulator
    private var isLoggedIn: Bool = true
    private var servicePhase: Phase = .stopped
    private var manualPhase: Phase = .stopped

    /// Whether a run is pending, so that the state machine must consider the task due.
    private var isRunPending: Bool = false
    /// Whether the running command started while a run was pending, and so is an attempt of that run.
    private var isPendingRunAttempt: Bool = false
    /// Whether a trigger fired while the command ran, or an occurrence passed after a power loss ended the command.
    private var hasLaterCause: Bool = false
    /// The number of attempts of the pending run.
    private var attemptCount: Int = 0
    private var reportCount: Int = 0

    init(seed: Int, hasTrigger: Bool) {
        random = SeededGenerator(seed: seed)
        let retries = random.randomInteger(in: 0...2)
        simulator = TaskSimulator { rules in
            rules.retries = retries
            rules.hasTriggers = hasTrigger
            if hasTrigger { rules.calendar = nil }
        }
    }

    private var isCommandRunning: Bool { servicePhase == .running || manualPhase == .running }
    private var origin: TaskEvent.Origin { manualPhase == .stopped ? .service : .manual }
    private var phase: Phase {
        get { manualPhase == .stopped ? servicePhase : manualPhase }
        set { if manualPhase == .stopped { servicePhase = newValue } else { manualPhase = newValue } }
    }

    mutating func step() {
        simulator.now += 1
        switch random.randomInteger(in: 0...(isLoggedIn ? 13 : 2)) {
        case 0: advanceClock(TimeInterval(random.randomInteger(in: 1...200_000)))
        case 1: if isLoggedIn { editSchedule() } else { logIn() }
        case 2: if isLoggedIn { fireTrigger() } else { logIn() }
        case 3: killProcess(losingPower: random.randomBool(percentTrue: 50))
        case 4: logOut()
        case 5: startManually()
        case 6: startServiceWithSystemctl()
        default: advanceRun()
        }
        advanceQueuedService()
        // A firing or an occurrence during an attempt is merged into the retry.
        if !isPendingRunAttempt { hasLaterCause = false }
        guard isLoggedIn else { return }
        require(!isRunPending || simulator.state.due != nil, "a run is pending, but the task is not due")
        require(isRunPending || simulator.state.due == nil, "the task is due, but no run is pending")
        require(!isRunPending || servicePhase != .stopped, "a run is pending, but the service is not running")
    }

    private mutating func require(_ condition: Bool, _ message: String) {
        if !condition, violation == nil { violation = message }
    }

    private mutating func send(_ event: TaskEvent) {
        history.append("\(event)")
        let actions = simulator.send(event)
        reportCount += actions.count { $0 == .reportFailure || $0 == .reportInterruption }
        guard actions.contains(.startService), servicePhase == .stopped, isLoggedIn else { return }
        servicePhase = .queued
        send(.serviceStarted)
    }

    /// Lets a queued service acquire the instance lock if it is free. The service exits if the task is not due.
    private mutating func advanceQueuedService() {
        guard servicePhase == .queued, manualPhase == .stopped else { return }
        send(.runBegan(.service))
        servicePhase = .waiting
        guard simulator.state.due == nil else { return }
        simulator.isRunActive = false
        servicePhase = .stopped
        send(.serviceStopped)
    }

    /// Advances the clock. This also models a suspend, after which the timer elapses once for all missed occurrences.
    private mutating func advanceClock(_ interval: TimeInterval) {
        let hasOccurrence =
            simulator.occurrence(after: simulator.now).map { $0 <= simulator.now + interval } == true
        simulator.now += interval
        if hasOccurrence { isRunPending = true }
        if hasOccurrence, isPendingRunAttempt, !isLoggedIn { hasLaterCause = true }
        if isLoggedIn { send(hasOccurrence || random.randomBool(percentTrue: 30) ? .timerElapsed : .check) }
    }

    private mutating func editSchedule() {
        guard simulator.rules.calendar != nil else { return }
        simulator.rules.calendar =
            "\(TaskSimulator.hour * TimeInterval(random.randomElement(of: [6, 24, 168])))"
        simulator.rules.editTime = simulator.now
        send(.check)
        guard phase == .waiting, manualPhase == .stopped else { return }
        send(.runEnded(.service, .aborted))
        servicePhase = .queued
    }

    private mutating func fireTrigger() {
        guard simulator.rules.hasTriggers else { return advanceClock(TaskSimulator.day) }
        if isCommandRunning, isPendingRunAttempt { hasLaterCause = true }
        isRunPending = true
        send(.triggerFired(.init(windowEnd: nil, isPeriodic: false)))
    }

    private mutating func startManually() {
        guard manualPhase == .stopped, servicePhase == .stopped || servicePhase == .queued else { return }
        manualPhase = .waiting
        send(.runBegan(.manual))
    }

    private mutating func startServiceWithSystemctl() {
        guard servicePhase == .stopped, !simulator.rules.hasTriggers else { return }
        isRunPending = true
        servicePhase = .queued
        send(.serviceStarted)
    }

    private mutating func logIn() {
        isLoggedIn = true
        let wasArmed = simulator.state.lastFiring == nil
        expectReport(isPendingRunAttempt && attemptCount > simulator.rules.retries) { $0.send(.login) }
        // The trigger is still satisfied, so it fires again if the login re-armed it.
        guard simulator.rules.hasTriggers, !wasArmed || isRunPending, simulator.state.lastFiring == nil else {
            return
        }
        fireTrigger()
    }

    private mutating func logOut() {
        isLoggedIn = false
        if phase == .running {
            expectReport(!isPendingRunAttempt || attemptCount > simulator.rules.retries) {
                $0.send(.runEnded($0.origin, .interrupted))
            }
        } else if phase == .waiting {
            send(.runEnded(origin, .aborted))
        }
        servicePhase = .stopped
        manualPhase = .stopped
    }

    private mutating func killProcess(losingPower: Bool) {
        guard phase != .stopped || losingPower else { return }
        simulator.isRunActive = false
        if losingPower {
            isLoggedIn = false
            servicePhase = .stopped
            manualPhase = .stopped
            return history.append("power loss")
        }
        let wasManual = manualPhase != .stopped
        phase = .stopped
        expectReport(isPendingRunAttempt && attemptCount > simulator.rules.retries) {
            if wasManual { $0.advanceQueuedService() } else { $0.send(.serviceStopped) }
        }
    }

    /// Calls `body` to end the running command, and checks that it produces one report if `isExpected` and none
    /// otherwise.
    private mutating func expectReport(_ isExpected: Bool, _ body: (inout TaskModel) -> Void) {
        let initialCount = reportCount
        if isExpected, isPendingRunAttempt { completePendingRun() }
        isPendingRunAttempt = false
        body(&self)
        require(reportCount - initialCount == (isExpected ? 1 : 0), "expected a report: \(isExpected)")
    }

    private mutating func completePendingRun() {
        isRunPending = hasLaterCause
        hasLaterCause = false
        attemptCount = 0
    }

    private mutating func advanceRun() {
        if phase == .waiting { return random.randomBool(percentTrue: 80) ? startCommand() : endWait() }
        guard phase == .running else { return }
        let hasFailed = random.randomBool(percentTrue: 50)
        if hasFailed, isPendingRunAttempt, attemptCount <= simulator.rules.retries {
            isPendingRunAttempt = false
            send(.attemptFailed(origin, retryTime: simulator.now + 30))
            phase = .waiting
            return
        }
        // An occurrence during a manual start's command is dropped, but a firing is retained.
        if !isPendingRunAttempt, !simulator.rules.hasTriggers { isRunPending = false }
        if isPendingRunAttempt, !hasFailed { completePendingRun() }
        expectReport(hasFailed) { $0.endRun(hasFailed ? .failed : .succeeded) }
    }

    private mutating func startCommand() {
        require(
            isRunPending || manualPhase != .stopped, "the service started the command without a pending run")
        isPendingRunAttempt = isRunPending
        hasLaterCause = false
        if isRunPending { attemptCount += 1 }
        totalAttemptCount += 1
        require(attemptCount <= simulator.rules.retries + 1, "the attempt count exceeds the retry limit")
        phase = .running
        send(.commandStarted(origin))
    }

    private mutating func endWait() {
        let reason: TaskEvent.RunEndReason = random.randomElement(of: [
            .cancelled, .refused, .skipped(isExpected: false),
        ])
        let remainsPending = manualPhase != .stopped && reason == .skipped(isExpected: false)
        let isReported = !remainsPending && reason == .skipped(isExpected: false) && attemptCount > 0
        if !remainsPending { completePendingRun() }
        expectReport(isReported) { $0.endRun(reason) }
    }

    private mutating func endRun(_ reason: TaskEvent.RunEndReason) {
        let origin = origin
        phase = origin == .manual ? .stopped : .queued
        send(.runEnded(origin, reason))
    }
}
