import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests `CallbackOperation` and `OperationContinuation`.
@Suite(.timeLimit(.minutes(5)))
struct CallbackOperationTests {
    let pending: Watched<[(index: Int, finish: OperationContinuation<Void>)]> = Watched([])

    @Test(arguments: [1, 3])
    func pendingCallbacksAreLimitedByMaxConcurrent(maxConcurrent: Int) async throws {
        let queue = AsyncOperationQueue(maxConcurrent: maxConcurrent)
        let concurrency = ConcurrencyCounter()
        for index in 0..<10 {
            queue.add(
                CallbackOperation { finish in
                    concurrency.increment()
                    pending.append((index, finish))
                })
        }
        for finishedCount in 0..<10 {
            let requests = try await pending.wait { $0.count >= min(10, finishedCount + maxConcurrent) }
            if maxConcurrent == 1 { #expect(requests[finishedCount].index == finishedCount) }
            concurrency.decrement()
            requests[finishedCount].finish()
        }
        await queue.drain()
        #expect(concurrency.peak == maxConcurrent)
    }

    @Test func returnsFirstResultAndIgnoresSecondCall() async throws {
        let operation = CallbackOperation<Int> { finish in
            finish(returning: 1)
            finish(throwing: TestError())
        }
        #expect(try await AsyncOperationQueue().add(operation).value == 1)
    }

    @Test func droppedContinuationFailsOperation() async {
        let outcome = await AsyncOperationQueue().add(CallbackOperation { _ in }).outcome
        #expect(outcome.error.map { "\($0)" }?.contains("dropped its continuation") == true)
    }

    @Test(arguments: [false, true])
    func cancellationReleasesSlotButHoldsCategoryUntilCallback(isInGroup: Bool) async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        let exclusive = MutuallyExclusive("callback \(isInGroup)")
        let cancelHandlerCalled = Latch()
        let operation = CallbackOperation { finish in
            finish.onCancel(cancelHandlerCalled.open)
            pending.append((0, finish))
        }
        let handle =
            isInGroup
            ? queue.add(GroupOperation { $0.add(operation) }, conditions: [exclusive])
            : queue.add(operation, conditions: [exclusive])
        let contender = queue.add(conditions: [exclusive]) {}
        try await pending.wait { $0.count == 1 }
        handle.cancel()
        try await cancelHandlerCalled.wait()
        try await queue.add {}.value
        #expect(
            queue.snapshot().map(\.obstacle) == [.exclusion(exclusive.exclusions[0], holder: handle.erased)])
        if isInGroup { pending.update { $0 = [] } } else { pending.value[0].finish() }
        try await contender.value
    }
}
