import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests large numbers of operations, and that finished operations release what they captured.
@Suite(.timeLimit(.minutes(5)), .serialized)
struct ScaleTests {
    /// Counts its live instances in `liveCount`.
    private final class LifetimeTracker: Sendable {
        let liveCount: Watched<Int>

        init(_ liveCount: Watched<Int>) {
            self.liveCount = liveCount
            liveCount.update { $0 += 1 }
        }

        deinit { liveCount.update { $0 -= 1 } }
    }

    @Test(arguments: [false, true])
    func longDependencyChainCompletesOrCancelsAndDeallocates(shouldCancel: Bool) async throws {
        let queue = AsyncOperationQueue(observers: [BlockObserver { _, _ in }])
        let latch = Latch()
        let nextIndex = Watched(0)
        var last = queue.add { try await latch.wait() }
        for index in 0..<100_000 {
            last = queue.add(after: [last]) { nextIndex.update { if $0 == index { $0 += 1 } } }
        }
        if shouldCancel { queue.cancelAll() } else { latch.open() }
        await queue.drain()
        #expect(nextIndex.value == (shouldCancel ? 0 : 100_000))
        #expect(await last.outcome.isCancelled == shouldCancel)
    }

    @Test func everyBlockedOperationFinishesExactlyOnce() async {
        let finishCount = Watched(0)
        let runCount = Watched(0)
        let observer = FinishedObserver { _, _ in finishCount.update { $0 += 1 } }
        let queue = AsyncOperationQueue(observers: [observer])
        for _ in 0..<5000 {
            queue.add(conditions: [BlockCondition { false }]) { runCount.update { $0 += 1 } }
        }
        await queue.drain()
        #expect(finishCount.value == 5000)
        #expect(runCount.value == 0)
    }

    @Test func dependentAddedWhileDependencyFinishesStartsAfterIt() async {
        let queue = AsyncOperationQueue()
        let orderedStartCount = Watched(0)
        for _ in 0..<100_000 {
            let first = queue.add {}
            queue.add(after: [first]) { if first.state == .finished { orderedStartCount.update { $0 += 1 } } }
        }
        await queue.drain()
        #expect(orderedStartCount.value == 100_000)
    }

    @Test(arguments: [1, 2], ["runs", "is blocked", "is cancelled"])
    func handleDoesNotRetainCapturedValues(count: Int, scenario: String) async throws {
        let queue = AsyncOperationQueue()
        let liveCount = Watched(0)
        queue.suspend()
        let handle = queue.add(
            conditions: (0..<count).map { _ in
                BlockCondition { [tracker = LifetimeTracker(liveCount)] in
                    tracker.liveCount.value > 0 && scenario == "runs"
                }
            },
            observers: (0..<count).map { _ in
                BlockObserver { [tracker = LifetimeTracker(liveCount)] _, _ in _ = tracker.liveCount.value }
            }
        ) { [tracker = LifetimeTracker(liveCount)] in tracker.liveCount.value }
        #expect(liveCount.value == 2 * count + 1)
        if scenario == "is cancelled" { handle.cancel() }
        queue.resume()
        try await liveCount.wait { $0 == 0 }
        #expect(await (handle.outcome.error == nil) == (scenario == "runs"))
    }

    @Test func timeoutsRetriesAndLongLivedGroupReleaseCapturedValues() async throws {
        let queue = AsyncOperationQueue()
        let liveCount = Watched(0)
        let latch = Latch()
        let group = queue.add(
            GroupOperation { group in
                let pendingDependency = group.add { try await latch.wait() }
                for _ in 0..<200 {
                    let tracker = LifetimeTracker(liveCount)
                    let timed = group.add(observers: [TimeoutObserver(.seconds(3600))]) { tracker }
                    let attempt = AsyncBlockOperation { if tracker.liveCount.value > 0 { throw TestError() } }
                    group.add(RetryOperation(attempt, backoff: .constant(.zero)), after: [timed])
                    group.add(after: [pendingDependency]) { tracker }.cancel()
                }
                try await liveCount.wait { $0 == 0 }
                latch.open()
            })
        #expect((await group.outcome.error as? GroupError)?.count == 200)
        #expect(liveCount.value == 0)
    }

    @Test func tenThousandWaitersShareOneSubscription() async throws {
        let condition = ScriptedCondition(.unmet("not yet"))
        let waiterCount = Watched(0)
        let runCount = Watched(0)
        let observer = BlockObserver { _, event in
            if case .waiting = event { waiterCount.update { $0 += 1 } }
        }
        let queue = AsyncOperationQueue(observers: [observer])
        for _ in 0..<10_000 {
            queue.add(conditions: [condition], wait: .forever) { runCount.update { $0 += 1 } }
        }
        try await waiterCount.wait { $0 == 10_000 }
        try await condition.counts.wait { $0.subscriptions > 0 }
        condition.set(.satisfied)
        await queue.drain()
        try await condition.counts.wait { $0.openSubscriptions == 0 }
        #expect(condition.counts.value.subscriptions == 1)
        #expect(runCount.value == 10_000)
    }
}
