import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests group, retry, repeat, delay and custom operations, and `Backoff`.
@Suite(.timeLimit(.minutes(5)))
struct CompositeOperationTests {
    let clock: ManualClock = ManualClock()
    let queue: AsyncOperationQueue
    let log: Watched<[String]> = Watched([])

    init() { queue = AsyncOperationQueue(maxConcurrent: 1, clock: OperationClock(clock)) }

    @Test func groupAppliesItsMaxConcurrentAndAcceptsChildrenWhileRunning() async throws {
        let concurrency = ConcurrencyCounter()
        let groupQueues = Watched<[AsyncOperationQueue]>([])
        let group = GroupOperation(maxConcurrent: 2) { group in
            groupQueues.append(group)
            for _ in 0..<4 {
                group.add {
                    concurrency.increment()
                    try await concurrency.counts.wait { $0.peak == 2 }
                    group.add { log.append("grandchild") }
                    concurrency.decrement()
                }
            }
        }
        try await queue.add(group).value
        #expect(concurrency.peak == 2)
        #expect(log.value.count == 4)
        #expect(await groupQueues.value[0].add {}.outcome.isCancelled)
    }

    @Test func cancelledGroupFinishesAfterAllChildren() async throws {
        let latch = Latch()
        let childRecorder = RecordingObserver()
        let group = queue.add(
            GroupOperation { $0.add(observers: [childRecorder]) { await latch.waitIgnoringCancellation() } })
        try await childRecorder.wait(for: "started")
        group.cancel()
        try await childRecorder.wait(for: "cancelled")
        #expect(group.state == .executing)
        latch.open()
        #expect(await group.outcome.isCancelled)
        #expect(childRecorder.states.last == .finished)
    }

    @Test(arguments: [false, true])
    func groupCancelsSiblingsOnlyWithFailFast(failFast: Bool) async {
        let group = GroupOperation(maxConcurrent: 1, failFast: failFast) { group in
            group.add { throw TestError() }
            group.add { log.append("sibling") }
        }
        #expect((await queue.add(group).outcome.error as? GroupError)?.count == 1)
        #expect(log.value.isEmpty == failFast)
    }

    @Test func eachAttemptReevaluatesConditionsAfterBackoff() async throws {
        let condition = ScriptedCondition(.satisfied)
        var attempt = AsyncBlockOperation {
            log.append("attempt")
            if log.value.count < 3 { throw TestError() }
        }
        attempt.addCondition(condition)
        let handle = queue.add(
            RetryOperation(attempt, maxAttempts: 5, backoff: .exponential(from: .seconds(1))))
        try await clock.advanceToSleeper(after: .seconds(1))
        try await clock.advanceToSleeper(after: .seconds(2))
        try await handle.value
        #expect(condition.counts.value.checks == 3)
    }

    @Test func retryStopsAtMaxAttemptsNonRetryableErrorOrRefusal() async {
        var failing = AsyncBlockOperation {
            log.append("attempt")
            throw TestError()
        }
        let retry = queue.add(RetryOperation(failing, maxAttempts: 3, backoff: .constant(.zero)))
        #expect(await retry.outcome.error is TestError)
        _ = await queue.add(RetryOperation(failing) { !($0 is TestError) }).outcome
        #expect(log.value.count == 4)
        let prompt = ScriptedCondition(.unmet("prompt required"), answer: { .refused("no") })
        failing.addCondition(prompt)
        _ = await queue.add(RetryOperation(failing, backoff: .constant(.zero))).outcome
        #expect(prompt.counts.value.prompts == 1)
    }

    @Test func repeatStopsAtCountOrPredicate() async throws {
        let operation = AsyncBlockOperation {
            log.append("run")
            return log.value.count
        }
        #expect(try await queue.add(RepeatOperation(operation, count: 3)).value == 3)
        #expect(try await queue.add(RepeatOperation(operation) { $0 == 7 }).value == 7)
    }

    @Test func backoffDelaysMatchTheirSeriesAndNeverOverflow() {
        let delaySeconds = { (backoff: Backoff) in
            (1...5).map { backoff.delay(afterAttempt: $0).components.seconds }
        }
        #expect(delaySeconds(.constant(.seconds(2))) == [2, 2, 2, 2, 2])
        #expect(delaySeconds(.incrementing(from: .seconds(1), by: .seconds(2))) == [1, 3, 5, 7, 9])
        #expect(delaySeconds(.exponential(from: .seconds(1)).capped(at: .seconds(10))) == [1, 2, 4, 8, 10])
        #expect(delaySeconds(.fibonacci(.seconds(1))) == [1, 1, 2, 3, 5])
        let jittered = (0..<100).map { _ in Backoff.constant(.seconds(10)).jittered().delay(afterAttempt: 1) }
        #expect(
            jittered.allSatisfy { (.seconds(5) ... .seconds(10)).contains($0) } && Set(jittered).count > 1)
        #expect(Backoff.exponential(from: .seconds(1)).delay(afterAttempt: .max) == .seconds(365 * 86_400))
        #expect(Backoff.exponential(from: .seconds(1), factor: .nan).delay(afterAttempt: 2) == .zero)
    }

    @Test func delayFinishesAfterItsDuration() async throws {
        try await queue.add(DelayOperation(.seconds(-1))).value
        let delay = queue.add(DelayOperation(.seconds(90)))
        try await clock.advanceToSleeper(after: .seconds(90))
        try await delay.value
        #expect(clock.now.offset == .seconds(90))
    }

    @Test func customOperationSuppliesConditionsAndWillFinishPrecedesObservers() async {
        /// An operation that its condition always blocks, and that logs the call of `willFinish(_:)`.
        struct Upload: AsyncOperation {
            let log: Watched<[String]>
            let conditions: [any OperationCondition] = [BlockCondition { false }]

            func execute(_ context: OperationContext) { log.append("ran") }

            func willFinish(_ outcome: OperationOutcome) {
                log.append("hook \(outcome.error is BlockedError)")
            }
        }
        let observer = FinishedObserver { _, _ in log.append("observer") }
        _ = await queue.add(Upload(log: log), observers: [observer]).outcome
        #expect(log.value == ["hook true", "observer"])
    }
}
