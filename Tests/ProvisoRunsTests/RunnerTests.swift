import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTesting
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct RunnerTests {
    @Test(arguments: [(Verdict.unmet("no"), Int32(75)), (.refused("no"), 77), (.unknown("no"), 125)])
    func blockedOutcomeDeterminesExitStatusStateAndMessage(verdict: Verdict, code: Int32) async throws {
        let outcome = try await Runner("--if", "it", condition: ScriptedCondition(verdict)).run(observers: [])
        #expect(outcome.exitStatus(blockedStatus: nil) == .exited(code))
        #expect(outcome.exitStatus(blockedStatus: 9) == .exited(9))
        #expect(outcome.state == .blocked)
        #expect(outcome.message == "not run (\(verdict.kind)): \(outcome.detail ?? "")")
    }

    @Test(arguments: [Verdict.unmet("not yet"), .satisfied])
    func cancellationEndsWaitingOrRunningRun(verdict: Verdict) async throws {
        let runner = try Runner("--if", "it", "--wait", "forever", condition: ScriptedCondition(verdict))
        let observer = RecordingRunObserver()
        async let outcome = runner.run(observers: [observer])
        try await observer.events.wait { !$0.isEmpty }
        runner.stop(as: .cancelled)
        #expect(await outcome == .cancelled)
    }

    @Test func stopBeforeRunPreventsStart() async throws {
        let runner = try Runner("--if", "it", condition: ScriptedCondition(.satisfied))
        let observer = RecordingRunObserver()
        runner.stopIfWaiting(as: .signaled(2))
        #expect(await runner.run(observers: [observer]) == .signaled(2))
        #expect(observer.events.value.isEmpty)
    }

    @Test func locksAreHeldUntilObserversFinish() async throws {
        try await withTemporaryDirectory { directory in
            let lock = try FileLock("a", directory: directory)
            let verdict = Watched<Verdict.Kind?>(nil)
            let runner = try Runner("--if", "it", condition: lock)
            let observer = RecordingRunObserver(onFinish: {
                let kind = try? await report(of: lock).verdict.kind
                verdict.update { $0 = kind }
            })
            async let outcome = runner.run(observers: [observer])
            try await observer.events.wait { !$0.isEmpty }
            runner.stop(as: .cancelled)
            _ = await outcome
            #expect(verdict.value == .unmet)
            #expect(try await report(of: lock, wait: .forever).verdict.isSatisfied)
        }
    }
}
