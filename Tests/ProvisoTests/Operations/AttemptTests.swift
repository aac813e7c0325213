import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests that an operation wrapped in `RetryOperation` or `RepeatOperation` is scheduled like an unwrapped one.
@Suite(.timeLimit(.minutes(5)))
struct AttemptTests {
    /// A combination of `RetryOperation` and `RepeatOperation` to wrap an operation in.
    enum WrapperKind: CaseIterable {
        case none
        case retry
        case repetition
        case retryOfRepetition
        case repetitionOfRetry

        func wrap<Operation: AsyncOperation>(_ operation: Operation) -> any AsyncOperation {
            switch self {
            case .none: operation
            case .retry: RetryOperation(operation)
            case .repetition: RepeatOperation(operation, count: 1)
            case .retryOfRepetition: RetryOperation(RepeatOperation(operation, count: 1))
            case .repetitionOfRetry: RepeatOperation(RetryOperation(operation), count: 1)
            }
        }
    }

    /// An operation named "upload" with configurable `conditions` and `body`.
    private struct StubOperation: AsyncOperation {
        let name: String? = "upload"
        var conditions: [any OperationCondition] = []
        var body: @Sendable (OperationContext) async throws -> Void = { _ in }

        func execute(_ context: OperationContext) async throws { try await body(context) }
    }

    let clock: ManualClock = ManualClock()
    let queue: AsyncOperationQueue

    init() { queue = AsyncOperationQueue(maxConcurrent: 1, clock: OperationClock(clock)) }

    @discardableResult
    private func add(
        _ operation: some AsyncOperation, after: [any OperationHandleProtocol] = [],
        wait: WaitPolicy = .never, observers: [any OperationObserver] = []
    ) -> AnyOperationHandle { queue.add(operation, after: after, wait: wait, observers: observers).erased }

    @Test(arguments: WrapperKind.allCases)
    func failedDependencyBlocksWrappedOperation(wrapper: WrapperKind) async {
        let failed = queue.add { throw TestError() }
        let handle = add(
            wrapper.wrap(StubOperation(conditions: [NoFailedDependenciesCondition()])), after: [failed])
        #expect(await handle.blockedReport?.verdict.reason.contains("failed") == true)
    }

    @Test(arguments: WrapperKind.allCases)
    func ignoredConditionSkipsWrappedOperation(wrapper: WrapperKind) async {
        let operation = StubOperation(conditions: [IgnoredCondition(BlockCondition { false })])
        let outcome = await add(wrapper.wrap(operation)).outcome
        guard case .skipped = outcome else { return #expect(Bool(false), "\(outcome)") }
    }

    @Test(arguments: WrapperKind.allCases)
    func wrapperPreservesNameWaitPolicyProgressAndConcurrencyLimit(wrapper: WrapperKind) async throws {
        let condition = ScriptedCondition(.unmet("not yet"))
        let recorder = RecordingObserver()
        let concurrency = ConcurrencyCounter()
        let operation = StubOperation(conditions: [condition]) { context in
            #expect(context.handle.name == "upload")
            context.reportProgress(0.5)
            context.produce(AsyncBlockOperation { await concurrency.incrementWhileYielding() })
            await concurrency.incrementWhileYielding()
        }
        let handle = add(wrapper.wrap(operation), wait: .forever, observers: [recorder])
        try await recorder.wait(for: "waiting")
        try await queue.add {}.value
        #expect(queue.snapshot().map(\.description) == ["upload waits for scripted: not yet"])
        condition.set(.satisfied)
        await queue.drain()
        #expect(await handle.outcome.error == nil && concurrency.peak == 1)
        let descriptions = recorder.events.map(\.description)
        #expect(descriptions.count { $0 == "50% done" || $0.hasPrefix("produced") } == 2)
    }

    @Test(arguments: WrapperKind.allCases)
    func wrapperPreservesQueueOrder(wrapper: WrapperKind) async {
        let order = Watched<[Int]>([])
        queue.suspend()
        for index in 0..<20 {
            let operation = StubOperation(conditions: index % 4 == 0 ? [BlockCondition { true }] : []) { _ in
                order.append(index)
            }
            let wrapped = (index % 2 == 0 ? wrapper : .none).wrap(operation)
            add(wrapped)
        }
        queue.resume()
        await queue.drain()
        #expect(order.value == Array(0..<20))
    }

    @Test(arguments: WrapperKind.allCases)
    func dependentsOfWrappedOperationRunByPriority(wrapper: WrapperKind) async {
        let order = Watched<[Int]>([])
        queue.suspend()
        let first = add(wrapper.wrap(StubOperation()))
        queue.add { order.append(2) }
        queue.add(after: [first], priority: .low) { order.append(3) }
        queue.add(after: [first], priority: .high) { order.append(1) }
        queue.resume()
        await queue.drain()
        #expect(order.value == [1, 2, 3])
    }

    @Test(arguments: WrapperKind.allCases)
    func wrappedOperationCanCancelItself(wrapper: WrapperKind) async {
        #expect(await add(wrapper.wrap(StubOperation { $0.handle.cancel() })).outcome.isCancelled)
    }

    @Test func backoffAndDelayHoldNoSlotAndSuspendedQueueStartsNoAttempt() async throws {
        let attemptCount = Watched(0)
        let failing = AsyncBlockOperation {
            attemptCount.update { $0 += 1 }
            throw TestError()
        }
        let delay = queue.add(DelayOperation(.seconds(7)))
        let retry = queue.add(RetryOperation(failing, maxAttempts: 2, backoff: Backoff { .seconds(6 + $0) }))
        try await queue.add {}.value
        queue.suspend()
        while queue.snapshot().last?.obstacle != .suspension {
            clock.advance(by: .seconds(7))
            await Task.yield()
        }
        try await delay.value
        #expect(attemptCount.value == 1)
        queue.resume()
        #expect(await retry.outcome.error is TestError && attemptCount.value == 2)
    }

    @Test func directlyExecutedRetryKeepsCallerSlot() async throws {
        let outer = queue.add { context in
            try await RetryOperation(AsyncBlockOperation {}).execute(context)
            return queue.add {}.state
        }
        #expect(try await outer.value == .ready)
    }

    @Test func circularWaitBetweenRetriesThrowsDeadlockError() async {
        let concurrentQueue = AsyncOperationQueue()
        let concurrency = ConcurrencyCounter()
        let handles = [("x", "y"), ("y", "x")].map { held, requested in
            let barrier = BlockCondition {
                concurrency.increment()
                try await concurrency.counts.wait { $0.peak >= 2 }
                return true
            }
            let attempt = StubOperation(conditions: [barrier, MutuallyExclusive(#function + requested)])
            return concurrentQueue.add(
                RetryOperation(attempt, maxAttempts: 1), conditions: [MutuallyExclusive(#function + held)])
        }
        let errors = [await handles[0].outcome.error, await handles[1].outcome.error]
        #expect(errors.count { $0 is DeadlockError } == 1 && errors.count { $0 == nil } == 1)
    }

    @Test func groupFailsOnChildCancellationErrorButNotOnRetriedAttempt() async throws {
        let group = GroupOperation { $0.add { throw CancellationError() } }
        let attemptCount = Watched(0)
        await #expect(throws: GroupError.self) { try await queue.add(group).value }
        let flaky = AsyncBlockOperation {
            attemptCount.update { $0 += 1 }
            if attemptCount.value == 1 { throw TestError() }
        }
        let retry = RetryOperation(flaky, backoff: .constant(.zero))
        try await queue.add(GroupOperation(failFast: true) { $0.add(retry) }).value
    }
}
