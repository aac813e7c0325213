import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Ports of the standard examples of the Operations and ProcedureKit frameworks. The example with two mutually
/// exclusive alerts is in the notification tests.
@Suite(.timeLimit(.minutes(5)))
struct ClassicExampleTests {
    /// A marker type that identifies an exclusion category.
    enum Screen {}

    let queue: AsyncOperationQueue = AsyncOperationQueue()
    let log: Watched<[String]> = Watched([])

    @Test func mainActorBlockRunsWithTypeExclusionAndFinishedObserver() async {
        var operation = AsyncBlockOperation { @MainActor in
            MainActor.assertIsolated()
            log.append("drawn")
        }
        operation.addCondition(MutuallyExclusive<Screen>())
        operation.addObserver(
            FinishedObserver { _, outcome in log.append("finished \(outcome.error == nil)") })
        queue.add(operation)
        queue.add(operation)
        await queue.drain()
        #expect(log.value == ["drawn", "finished true", "drawn", "finished true"])
    }

    @Test func mainActorBlocksCountAgainstMaxConcurrent() async {
        let concurrency = ConcurrencyCounter()
        queue.maxConcurrent = 1
        for _ in 0..<10 { queue.add { @MainActor in await concurrency.incrementWhileYielding() } }
        await queue.drain()
        #expect(concurrency.peak == 1)
    }

    @Test(arguments: [nil, TestError()])
    func callbackOperationFinishesThroughContinuation(error: TestError?) async {
        let operation = CallbackOperation { finish in Task { finish(error) } }
        #expect(await queue.add(operation).outcome.error as? TestError == error)
    }

    @Test(arguments: [true, false])
    func blockConditionControlsExecution(isSatisfied: Bool) async {
        var operation = AsyncBlockOperation { log.append("ran") }
        operation.addCondition(BlockCondition { isSatisfied })
        _ = await queue.add(operation).outcome
        #expect(log.value.isEmpty != isSatisfied)
    }

    @Test func delayedCallbacksCompleteInOrderOnSerialQueue() async throws {
        let clock = ManualClock()
        queue.maxConcurrent = 1
        for (name, delay) in [("slow", 2), ("quick", 1)] {
            queue.add(
                CallbackOperation { finish in
                    Task {
                        try? await clock.sleep(for: .seconds(delay))
                        log.append(name)
                        finish()
                    }
                })
        }
        try await clock.advanceToSleeper(after: .seconds(2))
        try await clock.advanceToSleeper(after: .seconds(1))
        await queue.drain()
        #expect(log.value == ["slow", "quick"])
    }
}
