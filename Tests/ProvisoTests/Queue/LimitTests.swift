import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests `ConcurrencyLimit` and `RateLimit`.
@Suite(.timeLimit(.minutes(5)))
struct LimitTests {
    let clock: ManualClock = ManualClock()

    @Test func concurrencyLimitIsSharedAcrossQueuesAndSaturated() async {
        let queues = [AsyncOperationQueue(), AsyncOperationQueue(maxConcurrent: 2)]
        let concurrency = ConcurrencyCounter()
        for index in 0..<40 {
            queues[index % 2].add(conditions: [ConcurrencyLimit(#function, to: 3)]) {
                concurrency.increment()
                try await concurrency.counts.wait { $0.peak >= 3 }
                concurrency.decrement()
            }
        }
        for queue in queues { await queue.drain() }
        #expect(concurrency.peak == 3)
    }

    @Test(arguments: [false, true])
    func lowestLimitAppliesRegardlessOfOrder(isExclusiveFirst: Bool) async throws {
        let queue = AsyncOperationQueue()
        let latch = Latch()
        let name = "\(#function) \(isExclusiveFirst)"
        let conditions: [any OperationCondition] = [MutuallyExclusive(name), ConcurrencyLimit(name, to: 5)]
        let first = queue.add(conditions: [conditions[isExclusiveFirst ? 0 : 1]]) { try await latch.wait() }
        let second = queue.add(conditions: [conditions[isExclusiveFirst ? 1 : 0]]) {}
        #expect(queue.snapshot().last?.obstacle == .exclusion(ExclusionCategory(name), holder: first.erased))
        latch.open()
        try await second.value
    }

    @Test func laterOperationsDoNotOvertakeWaiterWithLowerLimit() async throws {
        let queue = AsyncOperationQueue()
        let latch = Latch()
        let order = Watched<[Int]>([])
        queue.add(conditions: [ConcurrencyLimit(#function, to: 3)]) { try await latch.wait() }
        queue.add(conditions: [MutuallyExclusive(#function)]) { order.append(1) }
        #expect(
            queue.add(conditions: [ConcurrencyLimit(#function, to: 3)]) { order.append(2) }.state == .ready)
        latch.open()
        await queue.drain()
        #expect(order.value == [1, 2])
    }

    @Test func childDependingOnOperationExcludedByParentDeadlocksDespiteOtherHolder() async throws {
        let queue = AsyncOperationQueue()
        let latch = Latch()
        let limit = ConcurrencyLimit(#function, to: 3)
        queue.add(conditions: [limit]) { try await latch.wait() }
        let exclusive = MutuallyExclusive(#function)
        let group = queue.add(
            GroupOperation { $0.add(after: [queue.add(conditions: [exclusive]) {}]) {} }, conditions: [limit])
        #expect((await group.outcome.error as? GroupError)?.errors.first is DeadlockError)
        latch.open()
    }

    @Test func preparationSharesRateLimitWithItsOperation() async throws {
        /// Is unmet until its preparation, which is subject to `rateLimit`, has run.
        struct PreparableCondition: OperationCondition {
            let isReady: Watched<Bool> = Watched(false)
            let rateLimit: RateLimit = RateLimit("api", to: 1, per: .seconds(1))

            func evaluate(_ context: ConditionContext) -> Verdict {
                Verdict(holds: isReady.value, reason: "")
            }

            func preparation(_ context: ConditionContext) -> (any AsyncOperation)? {
                var refresh = AsyncBlockOperation { isReady.update { $0 = true } }
                refresh.addCondition(rateLimit)
                return refresh
            }
        }
        let condition = PreparableCondition()
        let queue = AsyncOperationQueue(clock: OperationClock(clock))
        let handle = queue.add(conditions: [condition, condition.rateLimit]) { clock.now.offset }
        try await clock.advanceToSleeper(after: .seconds(1))
        #expect(try await handle.value == .seconds(1))
    }

    @Test func unboundedLimitAdmitsAllWaiters() async throws {
        let queue = AsyncOperationQueue()
        let concurrency = ConcurrencyCounter()
        let latch = Latch()
        queue.add(conditions: [MutuallyExclusive(#function)]) { try await latch.wait() }
        for _ in 0..<20_000 {
            queue.add(conditions: [ConcurrencyLimit(#function, to: .max)]) { concurrency.increment() }
        }
        latch.open()
        await queue.drain()
        #expect(concurrency.peak == 20_000)
    }

    @Test func rateLimitUsesSlidingWindowAndHoldsNoSlot() async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 1, clock: OperationClock(clock))
        let startTimes = Watched<[Duration]>([])
        let addRateLimited = {
            queue.add(conditions: [RateLimit("api", to: 2, per: .seconds(10))]) {
                startTimes.append(clock.now.offset)
            }
        }
        try await addRateLimited().value
        clock.advance(by: .seconds(4))
        let throttled = (0..<3).map { _ in addRateLimited() }
        try await queue.add {}.value
        #expect(queue.snapshot().map(\.description).allSatisfy { $0.hasSuffix("waits for the rate api") })
        try await clock.advanceToSleeper(after: .seconds(6))
        try await throttled[1].value
        try await clock.advanceToSleeper(after: .seconds(4))
        try await throttled[2].value
        #expect(startTimes.value == [0, 4, 10, 14].map(Duration.seconds))
    }

    @Test func blockedOperationDoesNotConsumeRateLimit() async throws {
        let queue = AsyncOperationQueue(clock: OperationClock(clock))
        let rateLimit = RateLimit("api", to: 1, per: .seconds(1))
        let prompt = ScriptedCondition(.unmet("prompt required"), answer: { .refused("no") })
        let refused = queue.add(conditions: [rateLimit, prompt]) {}
        #expect(await refused.blockedReport?.verdict.kind == .refused)
        try await queue.add(conditions: [rateLimit]) {}.value
    }

    @Test func eachRetryAttemptConsumesRateLimit() async throws {
        let queue = AsyncOperationQueue(clock: OperationClock(clock))
        let startCount = Watched(0)
        var attempt = AsyncBlockOperation {
            startCount.update { $0 += 1 }
            throw TestError()
        }
        attempt.addCondition(RateLimit("api", to: 1, per: .seconds(5)))
        let retry = queue.add(RetryOperation(attempt, maxAttempts: 2, backoff: .constant(.zero)))
        try await startCount.wait { $0 == 1 }
        try await clock.advanceToSleeper(after: .seconds(5))
        #expect(await retry.outcome.error is TestError && startCount.value == 2)
    }

    @Test func invalidLimitFailsOperationDespiteWaitPolicy() async throws {
        let invalidLimits: [any OperationCondition] = [
            ConcurrencyLimit("a", to: 0), ConcurrencyLimit("a", to: .min),
            RateLimit("a", to: -1, per: .seconds(1)), RateLimit("a", to: 1, per: .seconds(-1)),
        ]
        for condition in invalidLimits {
            let verdict = try await report(of: condition, wait: .forever).verdict
            #expect(verdict.kind == .unknown && verdict.reason.contains("; give"))
        }
    }

    @Test(arguments: [false, true])
    func categoryIsReleasedWhenReentrantChildOutlivesParent(isRunning: Bool) async throws {
        let queue = AsyncOperationQueue()
        let childStarted = Latch()
        let latch = Latch()
        let category = MutuallyExclusive("\(#function) \(isRunning)")
        var child = AsyncBlockOperation {
            childStarted.open()
            try await latch.wait()
        }
        child.addCondition(category)
        let parent = queue.add(conditions: [category]) { [child] context in
            let children = (0..<(isRunning ? 1 : 3)).map { _ in Task { try await context.run(child) } }
            try await childStarted.wait()
            return children
        }
        let children = try await parent.value
        let next = queue.add(conditions: [category]) {}
        #expect(next.state == .ready)
        latch.open()
        for child in children { try await child.value }
        try await next.value
    }
}
