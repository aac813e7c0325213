import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests deduplication by the `unique` key, and `AsyncOperationQueue.close()`.
@Suite(.timeLimit(.minutes(5)))
struct UniqueOperationTests {
    let queue: AsyncOperationQueue = AsyncOperationQueue()
    let latch: Latch = Latch()

    @Test func keepingExistingReturnsSameHandleUntilItFinishes() async throws {
        let first = queue.add(unique: .keepingExisting("a")) {
            try await latch.wait()
            return 1
        }
        #expect(queue.add(unique: .keepingExisting("a")) { 2 } == first)
        #expect(try await queue.add(unique: .keepingExisting("b")) { 3 }.value == 3)
        #expect(try await AsyncOperationQueue().add(unique: .keepingExisting("a")) { 4 }.value == 4)
        latch.open()
        #expect(try await first.value == 1)
        #expect(try await queue.add(unique: .keepingExisting("a")) { 5 }.value == 5)
    }

    @Test func replacementStartsAfterAllPredecessorsFinish() async throws {
        let first = queue.add(unique: .replacingExisting("a")) { await latch.waitIgnoringCancellation() }
        try await first.waitForEvent("started")
        let second = queue.add(unique: .replacingExisting("a")) {}
        let condition = NoFailedDependenciesCondition()
        let third = queue.add(conditions: [condition], unique: .replacingExisting("a")) { first.state }
        #expect(await second.outcome.isCancelled)
        latch.open()
        #expect(try await third.value == .finished)
        #expect(await first.outcome.isCancelled)
    }

    @Test func keepingExistingIgnoresCancelledOperation() async throws {
        queue.suspend()
        queue.add(unique: .keepingExisting("a")) { 1 }.cancel()
        let second = queue.add(unique: .keepingExisting("a")) { 2 }
        queue.resume()
        #expect(try await second.value == 2)
    }

    @Test func keyReusedWithDifferentResultTypeFailsOnlyNewOperation() async throws {
        let first = queue.add(unique: .keepingExisting("a")) { try await latch.wait() }
        let error = await #expect(throws: RequestError.self) {
            try await queue.add(unique: .keepingExisting("a")) { 1 }.value
        }
        #expect(error?.description.contains("use another key") == true)
        latch.open()
        try await first.value
    }

    @Test func closedQueueFinishesExistingOperationsAndRejectsNewOnes() async throws {
        let attemptCount = Watched(0)
        let flaky = AsyncBlockOperation { context in
            try await latch.wait()
            attemptCount.update { $0 += 1 }
            if attemptCount.value < 3 { throw TestError() }
            return await context.produce(AsyncBlockOperation {}).outcome.error is QueueClosedError
        }
        let retry = queue.add(RetryOperation(flaky, backoff: .constant(.zero)), unique: .keepingExisting("a"))
        queue.close()
        await #expect(throws: QueueClosedError.self) {
            try await queue.add(unique: .replacingExisting("a")) {}.value
        }
        latch.open()
        await queue.drain()
        #expect(try await retry.value && queue.isClosed)
    }
}
