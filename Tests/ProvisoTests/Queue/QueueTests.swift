import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests the ordering, concurrency limit, suspension, snapshots and cancellation of `AsyncOperationQueue`.
@Suite(.timeLimit(.minutes(5)))
struct QueueTests {
    let log: Watched<[String]> = Watched([])

    @Test func returnsValuesAndThrowsErrors() async throws {
        let queue = AsyncOperationQueue()
        #expect(try await queue.add { 42 }.value == 42)
        #expect(try await queue.add { Int?.none }.value == nil)
        await #expect(throws: TestError()) { try await queue.add { throw TestError() }.value }
    }

    @Test func ordersByPriorityThenInsertionOrder() async {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        queue.suspend()
        let priorities: [OperationPriority] = [.low, .normal, .veryHigh, .normal, .veryHigh]
        for (name, priority) in zip(["a", "b", "c", "d", "e"], priorities) {
            queue.add(priority: priority) { log.append(name) }
        }
        queue.resume()
        await queue.drain()
        #expect(log.value == ["c", "e", "b", "d", "a"])
    }

    @Test func unblockedDependentKeepsItsInsertionOrder() async {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        let latch = Latch()
        let first = queue.add { try await latch.wait() }
        queue.add(after: [first]) { log.append("earlier") }
        queue.add { log.append("later") }
        latch.open()
        await queue.drain()
        #expect(log.value == ["earlier", "later"])
    }

    @Test func maxConcurrentCanChangeWhileRunning() async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 0)
        let concurrency = ConcurrencyCounter()
        let latch = Latch()
        #expect(queue.maxConcurrent == 1)
        for _ in 0..<6 {
            queue.add {
                concurrency.increment()
                try await latch.wait()
                concurrency.decrement()
            }
        }
        queue.maxConcurrent = 4
        try await concurrency.counts.wait { $0.current == 4 }
        #expect(queue.snapshot().count { $0.obstacle == .slot } == 2)
        latch.open()
        await queue.drain()
        #expect(concurrency.peak == 4)
    }

    @Test func suspendedQueueEvaluatesNoConditionAndAcquiresNoCategory() async throws {
        let queue = AsyncOperationQueue()
        let condition = ScriptedCondition(.satisfied)
        queue.suspend()
        queue.add(conditions: [condition]) {}
        queue.add(conditions: [MutuallyExclusive("suspended")]) {}
        try await AsyncOperationQueue().add(conditions: [MutuallyExclusive("suspended")]) {}.value
        #expect(condition.counts.value.checks == 0)
        #expect(queue.snapshot().map(\.obstacle) == [.suspension, .suspension])
        queue.resume()
        await queue.drain()
        #expect(condition.counts.value.checks > 0)
    }

    @Test func releasingSuspendedQueueCancelsItsOperations() async {
        var queue: AsyncOperationQueue? = AsyncOperationQueue()
        queue?.suspend()
        let handle = queue?.add {}
        queue = nil
        #expect(await handle?.outcome.isCancelled == true)
    }

    @Test func snapshotDescribesEachBlockingReason() async throws {
        let queue = AsyncOperationQueue()
        let latch = Latch()
        let holder = queue.add(name: "holder", conditions: [MutuallyExclusive("disk")]) {
            try await latch.wait()
        }
        queue.add(name: "contender", conditions: [MutuallyExclusive("disk")]) {}
        queue.add(name: "dependent", after: [holder]) {}
        let waiting = queue.add(
            name: "waiter", conditions: [ScriptedCondition(.unmet("raining"), name: "dry")], wait: .forever
        ) {}
        try await holder.waitForEvent("started")
        try await waiting.waitForEvent("waiting")
        #expect(
            queue.snapshot().map(\.description) == [
                "holder is executing", "contender waits for disk, held by holder",
                "dependent waits for holder", "waiter waits for dry: raining",
            ])
        queue.cancelAll()
        await queue.drain()
    }

    @Test func cancellationWorksInEveryState() async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        let closedLatch = Latch()
        let running = queue.add { try await closedLatch.wait() }
        let prompt = ScriptedCondition(.unmet("prompt required")) {
            try await closedLatch.wait()
            return .satisfied
        }
        let prompting = queue.add(conditions: [prompt]) {}
        let waiting = queue.add(conditions: [ScriptedCondition(.unmet("no"))], wait: .forever) {}
        let others = [queue.add(after: [running]) { log.append("ran") }, queue.add { log.append("ran") }]
        try await prompting.waitForEvent("asking")
        try await waiting.waitForEvent("waiting")
        for handle in others + [prompting, waiting, running] {
            handle.cancel(with: TestError())
            await #expect(throws: TestError()) { try await handle.value }
        }
        #expect(log.value.isEmpty)
    }

    @Test func cancellingFinishedOperationHasNoEffect() async throws {
        let handle = AsyncOperationQueue().add { 1 }
        _ = await handle.outcome
        handle.cancel()
        #expect(try await handle.value == 1)
    }

    @Test func cancelledBodyHoldsSlotAndCategoryUntilItReturns() async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        let otherQueue = AsyncOperationQueue()
        let latch = Latch()
        let exclusive = MutuallyExclusive("slow")
        let slow = queue.add(conditions: [exclusive]) { await latch.waitIgnoringCancellation() }
        let blocked = [queue.add {}, otherQueue.add(conditions: [exclusive]) {}]
        try await slow.waitForEvent("started")
        slow.cancel()
        #expect(queue.snapshot().last?.obstacle == .slot)
        let obstacles = otherQueue.snapshot().map(\.obstacle)
        #expect(obstacles == [.exclusion(ExclusionCategory("slow"), holder: slow.erased)])
        latch.open()
        for handle in blocked { try await handle.value }
        #expect(await slow.outcome.isCancelled)
    }

    @Test func immediateCancellationLeaksNoSlot() async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 2)
        let concurrency = ConcurrencyCounter()
        for _ in 0..<10_000 { queue.add { await Task.yield() }.cancel() }
        for _ in 0..<2 {
            queue.add {
                concurrency.increment()
                try await concurrency.counts.wait { $0.current == 2 }
            }
        }
        await queue.drain()
        #expect(concurrency.peak == 2)
    }

    @TaskLocal static var marker: Int = 0

    @Test func workersLeakNoCancellationOrTaskLocalValues() async {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        Self.$marker.withValue(1) {
            for iteration in 0..<3000 {
                let candidate = queue.add { if iteration % 2 == 0 { withUnsafeCurrentTask { $0?.cancel() } } }
                queue.add { if Task.isCancelled || Self.marker != 0 { log.append("leaked") } }
                if iteration % 3 == 0 { candidate.cancel() }
            }
        }
        await queue.drain()
        #expect(log.value.isEmpty)
    }

    @Test func cancellingAwaitingTaskDoesNotCancelOperation() async throws {
        let latch = Latch()
        let handle = AsyncOperationQueue().add { try await latch.wait() }
        let waiter = Task { try await handle.value }
        waiter.cancel()
        await #expect(throws: CancellationError.self) { try await waiter.value }
        latch.open()
        try await handle.value
    }
}
