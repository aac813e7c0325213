import FoundationEssentials
import Proviso
import ProvisoRunStore
import ProvisoRuns
import ProvisoTasks
import Testing

/// Tests the transitions of the due run, on a manual clock.
struct TaskStateMachineTests {
    private let hour: TimeInterval = TaskSimulator.hour
    private let day: TimeInterval = TaskSimulator.day

    @Test func loginIsNoOpWhenTaskIsNotDue() {
        var task = TaskSimulator()
        let initialState = task.state
        task.now += hour
        #expect(task.send(.login).isEmpty)
        #expect(task.state == initialState)
    }

    @Test func waitingRunResumesWithRemainingWaitAfterShutdown() throws {
        var task = TaskSimulator { $0.wait = .upTo(.seconds(12 * 3600)) }
        task.elapseTimer()
        task.beginDueRun()
        task.send(.runEnded(.service, .aborted))
        task.now += 8 * hour
        #expect(task.send(.login) == [.startService])
        let position = try #require(task.startPosition)
        #expect(position.remainingWait == .upTo(.seconds(4 * 3600)))
        #expect(position.previousWait == .seconds(8 * 3600))
    }

    @Test func resumedRunWithExpiredWaitGetsResumeWindow() throws {
        var task = TaskSimulator { $0.wait = .upTo(.seconds(3600)) }
        task.elapseTimer()
        task.now += 8 * hour
        task.send(.login)
        let position = try #require(task.startPosition)
        #expect(position.remainingWait == .upTo(ResumeWindow.length))
    }

    @Test func retryDelayPersistsButInterruptedCommandRetriesImmediately() throws {
        var task = TaskSimulator { $0.retries = 2 }
        task.elapseTimer()
        task.beginDueRun(startingCommand: true)
        task.send(.attemptFailed(.service, retryTime: task.now + 30))
        task.now += 10
        var position = try #require(task.startPosition)
        #expect(position.attemptCount == 1 && position.retryDelay == .seconds(20))
        task.send(.commandStarted(.service))
        task.isRunActive = false
        #expect(task.send(.serviceStopped) == [.startService])
        position = try #require(task.startPosition)
        #expect(position.attemptCount == 2 && position.retryDelay == .zero)
    }

    @Test func recordedSuccessIsNotRepeatedAfterKill() {
        var task = TaskSimulator { $0.retries = 1 }
        task.elapseTimer()
        task.beginDueRun(startingCommand: true)
        task.now += 60
        task.lastSuccess = task.now
        task.isRunActive = false
        #expect(task.send(.serviceStopped).isEmpty)
        #expect(task.state.due == nil)
    }

    @Test func changedScheduleStartsAtEditTime() {
        var task = TaskSimulator { $0.calendar = "\(365 * TaskSimulator.day)" }
        task.now += 2 * day
        task.rules.calendar = "\(day)"
        task.rules.editTime = task.now
        #expect(task.send(.timerElapsed).isEmpty)
        #expect(task.elapseTimer() == [.startService])
    }

    @Test func scheduleContinuesAfterBackwardClockChange() {
        var task = TaskSimulator()
        task.now -= 1000 * day
        #expect(task.elapseTimer() == [.startService])
    }

    @Test func mergedOccurrenceRestartsWait() {
        var task = TaskSimulator { $0.wait = .upTo(.seconds(25 * 3600)) }
        task.elapseTimer()
        task.beginDueRun()
        task.elapseTimer()
        task.now += hour
        task.send(.runEnded(.service, .skipped(isExpected: false)))
        #expect(task.startPosition?.previousWait == .seconds(3600))
        task.send(.runBegan(.service))
        task.send(.runEnded(.service, .skipped(isExpected: false)))
        #expect(task.state.due == nil)
    }

    @Test func unansweredPromptIsShownThreeTimes() {
        var task = TaskSimulator()
        task.elapseTimer()
        for _ in 1...2 {
            task.beginDueRun()
            task.send(.runEnded(.service, .unanswered))
            #expect(task.state.due?.nextPromptTime == task.now + hour)
            task.send(.login)
            #expect(task.state.due != nil && task.state.due?.nextPromptTime == nil)
        }
        task.beginDueRun()
        task.send(.runEnded(.service, .unanswered))
        #expect(task.state.due == nil)
    }

    @Test func exceedingRestartLimitReportsAndDelaysRestart() {
        var task = TaskSimulator()
        task.elapseTimer()
        for _ in 0..<TaskStateMachine.restartLimit { #expect(task.send(.serviceStopped) == [.startService]) }
        #expect(task.send(.serviceStopped) == [.reportRestartLimit, .scheduleWakeup(task.now + hour)])
        task.now += hour
        #expect(task.send(.check) == [.startService])
    }

    @Test func disablingClearsDueRun() {
        var task = TaskSimulator()
        task.elapseTimer()
        task.rules.isEnabled = false
        #expect(task.send(.check).isEmpty)
        #expect(task.state == TaskState())
    }

    @Test(arguments: [true, false])
    func onlyPeriodicTriggerStaysDisarmedAfterLogin(isPeriodic: Bool) {
        var task = TaskSimulator { rules in
            rules.calendar = nil
            rules.hasTriggers = true
        }
        task.send(.triggerFired(.init(windowEnd: task.now + hour, isPeriodic: isPeriodic)))
        task.beginDueRun(startingCommand: true)
        task.send(.runEnded(.service, .succeeded))
        task.send(.login)
        #expect((task.state.lastFiring != nil) == isPeriodic)
    }

    @Test(
        arguments: [
            ([.transient], nil, .forever), ([.transient, .pendingPrompt], nil, .forever),
            ([.transient, .other], nil, .never), ([.timeWindow], nil, .never),
            ([.transient], .upTo(.zero), .never), ([.pendingPrompt], .upTo(.zero), .forever),
            ([.transient, .notOverdue], nil, nil), ([.triggerEnded], nil, nil),
        ] as [(Set<Blocker>, WaitPolicy?, WaitPolicy?)])
    func waitPolicyDependsOnBlockers(blockers: Set<Blocker>, wait: WaitPolicy?, expected: WaitPolicy?) {
        var rules = TaskRules()
        rules.wait = wait
        let due = DueRun(cause: .schedule, since: Date())
        #expect(due.waitPolicy(for: blockers, remaining: .never, under: rules) == expected)
    }
}
