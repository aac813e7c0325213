import FoundationEssentials
import ProvisoTasks
import Testing

/// Tests the timing of staleness reports, on a manual clock.
struct TaskStalenessTests {
    private let limit: Duration = .seconds(3 * 86_400)
    private let day: TimeInterval = TaskSimulator.day

    private func countReports(_ actions: [TaskAction]) -> Int {
        actions.count { $0 == .reportStale(limit: limit) }
    }

    @Test(arguments: [
        (TaskEvent.RunEndReason.failed, 1), (.skipped(isExpected: false), 1), (.skipped(isExpected: true), 0),
        (.succeeded, 0),
    ])
    func defaultLimitIsReportedOnceAfterThreeDays(reason: TaskEvent.RunEndReason, expectedCount: Int) {
        var task = TaskSimulator { $0.staleness = .afterMissedOccurrence(limit) }
        var reportCounts: [Int] = []
        for _ in 0..<8 {
            reportCounts.append(countReports(task.elapseTimer()))
            task.beginDueRun(startingCommand: reason == .failed || reason == .succeeded)
            task.send(.runEnded(.service, reason))
        }
        #expect(reportCounts == [0, 0, 0, expectedCount, 0, 0, 0, 0])
    }

    @Test func explicitLimitIsReportedDailyBetweenRuns() {
        var task = makeTaskWithSuccess()
        #expect(task.send(.check) == [.scheduleWakeup(task.now + 3 * day)])
        task.now += 3 * day
        #expect(task.send(.check) == [.reportStale(limit: limit), .scheduleWakeup(task.now + day)])
        task.now += day
        #expect(countReports(task.send(.check)) == 1)
    }

    @Test(arguments: [TaskEvent.check, .login], [false, true])
    func reportIsDeferredAfterSuspendOrLogin(event: TaskEvent, succeeds: Bool) {
        var task = makeTaskWithSuccess()
        task.now += 4 * day
        #expect(task.send(event) == [.scheduleWakeup(task.now + 300)])
        task.now += 100
        if succeeds { task.lastSuccess = task.now }
        #expect(countReports(task.send(.check)) == 0)
        task.now += 200
        #expect(countReports(task.send(.check)) == (succeeds ? 0 : 1))
    }

    @Test func runningCommandDefersReportByGracePeriod() {
        var task = makeTaskWithSuccess()
        task.now += 3 * day
        task.runningSince = task.now - 600
        #expect(task.send(.check) == [.scheduleWakeup(task.now + 3000)])
    }

    @Test func disabledTaskIsNotStale() {
        var task = makeTaskWithSuccess()
        task.rules.isEnabled = false
        task.now += 3 * day
        #expect(task.send(.check).isEmpty)
    }

    private func makeTaskWithSuccess() -> TaskSimulator {
        var task = TaskSimulator { rules in
            rules.calendar = "\(36_500 * TaskSimulator.day)"
            rules.staleness = .afterLastSuccess(limit)
        }
        task.lastSuccess = task.now
        return task
    }
}
