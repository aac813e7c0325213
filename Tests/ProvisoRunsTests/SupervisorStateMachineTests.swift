import Glibc
import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTesting
import TestSupport
import Testing

private let signalTargets: [SupervisorStateMachine.SignalTarget] = [.command, .processGroup, .processTree]

/// A reference model of a process tree, which applies the state machine's effects and checks the documented invariants.
private struct ProcessTreeModel {
    let onLoss: RunPlan.LossPolicy?
    var stateMachine: SupervisorStateMachine
    var hasCommand: Bool = true
    var hasJobs: Bool = true
    var hasDaemons: Bool = true
    var isLost: Bool = false
    var isFrozen: Bool = false
    var isStopping: Bool = false
    var isKilled: Bool = false
    var waitsForJobs: Bool = false
    /// Whether an event has occurred after which no process, including a daemon, may outlive the run.
    var mustTerminateTree: Bool = false
    /// The expected final state, if a loss, a cancellation or the time limit was the first cause of termination.
    var expectedState: RunRecord.State?
    var forwardedSignals: Set<Int32> = []
    var outcome: RunOutcome?
    var history: [SupervisorStateMachine.Event] = []

    init(onLoss: RunPlan.LossPolicy?) {
        self.onLoss = onLoss
        stateMachine = SupervisorStateMachine(onLoss: onLoss)
    }

    /// Applies one random event that is valid in the current state.
    mutating func applyRandomEvent(_ random: inout SeededGenerator, lossReport: GateReport) {
        switch random.randomInteger(in: 0...11) {
        case 0 where onLoss != nil, 1 where onLoss != nil:
            isLost.toggle()
            if isLost, onLoss == .stop { expectTermination(as: .stopped) }
            applyEvent(.control(isLost ? .lost(lossReport) : .regained))
        case 2 where random.randomBool(percentTrue: 30):
            expectTermination(as: .cancelled)
            applyEvent(.control(.stop(.cancelled)))
        case 2 where random.randomBool(percentTrue: 20):
            expectTermination(as: .failed)
            applyEvent(.timeLimitExpired(.seconds(1)))
        case 3, 4:
            let signals = SupervisorStateMachine.terminationSignals + SupervisorStateMachine.suspendSignals
            let number = random.randomElement(of: signals + [SIGCONT, SIGWINCH])
            let target = random.randomElement(of: signalTargets)
            if hasCommand, SupervisorStateMachine.terminationSignals.contains(number) {
                forwardedSignals.insert(number)
            }
            let wasDelivered = target != .command && random.randomBool(percentTrue: 70)
            let disposition = random.randomElement(of: SignalState.Disposition.allCases)
            applyEvent(
                .signal(.init(number, target: target, wasDelivered: wasDelivered, disposition: disposition)))
        case 5 where hasCommand: applyEvent(.commandStopped(isSuspension: random.randomBool(percentTrue: 50)))
        case 6:
            isFrozen = false
            applyEvent(.processContinued)
        case 7 where isFrozen: applyEvent(.frozen)
        case 8 where hasCommand:
            exitCommand(
                random.randomElement(of: [
                    .exited(0), .exited(3), .killed(signal: SIGTERM), .killed(signal: SIGINT),
                ]))
        case 9: hasJobs = false
        case 10: hasDaemons = false
        case 11 where isStopping: applyEvent(.gracePeriodExpired)
        default: break
        }
        applyPendingExits()
    }

    /// Expires the grace period, restores a lost condition, and makes the command and its jobs exit.
    mutating func runToCompletion() {
        if isStopping { applyEvent(.gracePeriodExpired) }
        #expect(isKilled == isStopping || outcome != nil, "\(history)")
        if isLost {
            isLost = false
            applyEvent(.control(.regained))
        }
        if hasCommand { exitCommand(.exited(0)) }
        hasJobs = false
        applyPendingExits()
    }

    private mutating func expectTermination(as expectedState: RunRecord.State) {
        mustTerminateTree = true
        if !isStopping { self.expectedState = expectedState }
    }

    private mutating func exitCommand(_ status: ProvisoSystem.ExitStatus) {
        hasCommand = false
        if case .killed(let signal) = status, forwardedSignals.contains(signal) { mustTerminateTree = true }
        applyEvent(.commandEnded(status, hadTerminal: false))
    }

    /// Applies the exit events that follow from the current state.
    private mutating func applyPendingExits() {
        if !hasCommand, !hasJobs, waitsForJobs {
            waitsForJobs = false
            applyEvent(.backgroundJobsExited)
        }
        if isKilled {
            if hasCommand { exitCommand(.killed(signal: SIGKILL)) }
            hasJobs = false
            hasDaemons = false
        }
        if !hasCommand, !hasJobs, !hasDaemons { applyEvent(.allProcessesExited) }
    }

    private mutating func applyEvent(_ event: SupervisorStateMachine.Event) {
        let effects = stateMachine.handle(event)
        guard outcome == nil else { return #expect(effects.isEmpty, "\(history)") }
        history.append(event)
        for effect in effects { applyEffect(effect) }
        guard outcome == nil else { return }
        #expect(!isLost || isFrozen || isStopping, "running with a lost condition: \(history)")
        #expect(!isFrozen || isLost, "frozen without a lost condition: \(history)")
        #expect(!mustTerminateTree || isStopping, "termination has not started: \(history)")
    }

    private mutating func applyEffect(_ effect: SupervisorStateMachine.Effect) {
        switch effect {
        case .forward(let signal, _): #expect(hasCommand && !(isFrozen && signal == SIGCONT), "\(history)")
        case .freeze: isFrozen = true
        case .thaw: isFrozen = false
        case .terminate:
            #expect(!isStopping, "duplicate terminate effect: \(history)")
            isFrozen = false
            isStopping = true
        case .kill:
            #expect(isStopping && history.last == .gracePeriodExpired, "\(history)")
            isKilled = true
        case .monitorJobs: waitsForJobs = true
        case .suspend(let shouldFreeze, let shouldResume):
            #expect(onLoss == nil || shouldFreeze || isFrozen, "running unmonitored: \(history)")
            #expect(shouldResume != isFrozen && !isStopping, "\(history)")
        case .emit(.paused): #expect(isFrozen && history.last == .frozen, "\(history)")
        case .emit: break
        case .finish(let result): checkFinish(as: result)
        }
    }

    private mutating func checkFinish(as result: RunOutcome) {
        outcome = result
        #expect(!hasCommand && !(hasJobs && onLoss != nil), "locks released early: \(history)")
        let mayLeaveProcesses = !mustTerminateTree && !isLost
        #expect(mayLeaveProcesses || !(hasJobs || hasDaemons), "processes outlive the run: \(history)")
        #expect(expectedState == nil || result.state == expectedState, "\(history)")
    }
}

struct SupervisorStateMachineTests {
    private func makeLossReport() async throws -> GateReport {
        try await report(of: ScriptedCondition(.unmet("it is gone")))
    }

    @Test(arguments: [nil, RunPlan.LossPolicy.stop, .pause])
    func randomEventsPreserveMonitoringAndLockInvariants(onLoss: RunPlan.LossPolicy?) async throws {
        let lossReport = try await makeLossReport()
        var random = SeededGenerator(seed: 1)
        for _ in 0..<SeededGenerator.scaledCaseCount(2000) {
            var model = ProcessTreeModel(onLoss: onLoss)
            for _ in 0..<random.randomInteger(in: 0...25) where model.outcome == nil {
                model.applyRandomEvent(&random, lossReport: lossReport)
            }
            model.runToCompletion()
            try #require(model.outcome != nil, "no finish effect: \(model.history)")
        }
    }

    @Test func processesReceiveSIGTERMOnlyOnce() {
        for target in signalTargets {
            var stateMachine = SupervisorStateMachine(onLoss: .stop)
            let forwarding = stateMachine.handle(
                .signal(.init(SIGTERM, target: target, wasDelivered: target != .command)))
            #expect(forwarding == (target == .command ? [.forward(SIGTERM, to: .command)] : []))
            let effects = stateMachine.handle(.commandEnded(.exited(143), hadTerminal: false))
            #expect(effects.first == .terminate(excluding: target))
            #expect(stateMachine.handle(.allProcessesExited) == [.finish(.commandEnded(.exited(143)))])
        }
    }

    @Test(arguments: [
        (SIGTERM, SignalState.Disposition.ignored, true), (SIGINT, .caught, true), (SIGINT, .ignored, false),
        (SIGHUP, .defaultAction, true), (SIGHUP, .caught, false), (SIGHUP, .ignored, false),
        (SIGWINCH, .defaultAction, false),
    ])
    func pausedWorkloadThawsOnlyForTermination(
        signal: Int32, disposition: SignalState.Disposition, shouldTerminate: Bool
    ) async throws {
        var stateMachine = SupervisorStateMachine(onLoss: .pause)
        _ = stateMachine.handle(.control(.lost(try await makeLossReport())))
        let effects = stateMachine.handle(.signal(.init(signal, disposition: disposition)))
        #expect(effects.first == .forward(signal, to: .command) && effects.count == (shouldTerminate ? 3 : 1))
    }
}
