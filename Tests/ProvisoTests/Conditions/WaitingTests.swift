@_spi(Providers) import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests waiting for conditions (subscriptions, polling, deadlines) and `SustainedCondition`.
@Suite(.timeLimit(.minutes(5)))
struct WaitingTests {
    let clock: ManualClock = ManualClock()
    let queue: AsyncOperationQueue
    let recorder: RecordingObserver = RecordingObserver()

    init() {
        queue = AsyncOperationQueue(maxConcurrent: 1, clock: OperationClock(clock), observers: [recorder])
    }

    @Test func changesPropagateThroughCombinatorsAndWaitingHoldsNoSlot() async throws {
        let metered = ScriptedCondition(.satisfied)
        let gate = AllOfCondition([AnyOfCondition([BlockCondition { false }, NegatedCondition(metered)])])
        let handle = queue.add(conditions: [gate], wait: .forever) {}
        try await recorder.wait(for: "waiting")
        try await queue.add {}.value
        metered.set(.unmet("not metered"))
        try await handle.value
    }

    @Test func changeBetweenEvaluationAndSubscriptionIsNotLost() async throws {
        /// Becomes satisfied inside `changes(_:)` and never emits a change event.
        struct ChangesDuringSubscribeCondition: OperationCondition {
            let isSatisfied: Watched<Bool> = Watched(false)

            func evaluate(_ context: ConditionContext) -> Verdict {
                Verdict(holds: isSatisfied.value, reason: "")
            }

            func changes(_ context: ConditionContext) -> AsyncStream<Void>? {
                isSatisfied.update { $0 = true }
                return .signalling { _ in try await Latch().wait() }
            }
        }
        try await queue.add(conditions: [ChangesDuringSubscribeCondition()], wait: .forever) {}.value
    }

    @Test func conditionWithoutChangeStreamIsPolled() async throws {
        let isSatisfied = Watched(false)
        let handle = queue.add(conditions: [BlockCondition { isSatisfied.value }], wait: .forever) {}
        try await recorder.wait(for: "waiting")
        isSatisfied.update { $0 = true }
        try await clock.advanceToSleeper(after: .seconds(5))
        try await handle.value
    }

    @Test func waitTimeoutReportsLastVerdict() async throws {
        let condition = ScriptedCondition(.unmet("not yet"))
        let handle = queue.add(conditions: [condition], wait: .upTo(.seconds(60))) {}
        try await recorder.wait(for: "waiting")
        condition.set(.unknown("service unavailable"))
        try await recorder.wait(for: "waiting", count: 2)
        clock.advance(by: .seconds(60))
        #expect(await handle.blockedReport?.verdict.kind == .unknown)
    }

    @Test func hungEvaluationIsCancelledAtDeadline() async throws {
        let hungCondition = BlockCondition {
            try await Latch().wait()
            return true
        }
        let handle = queue.add(conditions: [hungCondition], wait: .upTo(.seconds(60))) {}
        try await clock.advanceToSleeper(after: .seconds(60))
        #expect(await handle.blockedReport?.verdict.kind == .unknown)
    }

    @Test func refusalOrRequestErrorEndsWait() async throws {
        let refused = ScriptedCondition(.refused("no"))
        let refusedReport = try await report(of: refused, BlockCondition { false }, wait: .forever)
        #expect(refusedReport.verdict.kind == .refused)
        let throwing = BlockCondition { throw RequestError("typo") }
        #expect(try await report(of: throwing, wait: .forever).verdict.kind == .unknown)
    }

    @Test(arguments: [Verdict.unmet("unplugged"), .unknown("no UPower")])
    func sustainedConditionLossCancelsBodyWithReason(verdict: Verdict) async throws {
        let power = ScriptedCondition(.satisfied, name: "power")
        let handle = queue.add(conditions: [SustainedCondition(power)]) { try await Latch().wait() }
        try await recorder.wait(for: "started")
        power.set(verdict)
        let error = await handle.outcome.error as? ConditionLostError
        #expect(error?.description == "stopped: power: \(verdict.reason)")
        try await power.counts.wait { $0.openSubscriptions == 0 }
    }

    @Test func reportOnLossEmitsEventsInsteadOfCancelling() async throws {
        let first = ScriptedCondition(.satisfied, name: "a")
        let second = ScriptedCondition(.satisfied, name: "b")
        let latch = Latch()
        let handle = queue.add(conditions: [first, second].map { SustainedCondition($0, onLoss: .report) }) {
            try await latch.wait()
        }
        try await recorder.wait(for: "started")
        first.set(.unmet("unavailable"))
        second.set(.unmet("unavailable"))
        try await recorder.wait(for: "lost", count: 2)
        first.set(.satisfied)
        try await recorder.wait(for: "lost", count: 3)
        #expect(!recorder.events.contains { $0.description == "regained" })
        second.set(.satisfied)
        try await recorder.wait(for: "regained")
        latch.open()
        try await handle.value
    }

    @Test func promptingConditionCannotBeSustained() async throws {
        let prompt = ScriptedCondition(.unmet("prompt required"), answer: { .satisfied })
        #expect(try await report(of: SustainedCondition(prompt), wait: .forever).verdict.kind == .unknown)
        #expect(prompt.counts.value.prompts == 0)
    }

    @Test func knownSlowEvaluationMayCompleteAfterDeadline() async throws {
        let slow = BlockCondition {
            try await clock.sleep(for: .seconds(3))
            return false
        }
        let handle = queue.add(conditions: [slow], wait: .upTo(.seconds(4))) {}
        try await clock.advanceToSleeper(after: .seconds(3))
        try await recorder.wait(for: "waiting")
        clock.advance(by: .seconds(1))
        try await clock.advanceToSleeper(after: .seconds(3))
        #expect(await handle.blockedReport?.verdict.kind == .unmet)
    }

    @Test func queueSuspendedDuringReevaluationStartsNoOperation() async throws {
        let latch = Latch()
        let evaluationCount = Watched(0)
        queue.add { try await latch.wait() }
        let suspending = BlockCondition {
            evaluationCount.update { $0 += 1 }
            if evaluationCount.value == 2 { queue.suspend() }
            return true
        }
        let operationRecorder = RecordingObserver()
        let handle = queue.add(conditions: [suspending], observers: [operationRecorder]) {}
        try await operationRecorder.wait(for: "ready")
        latch.open()
        try await operationRecorder.wait(for: "evaluating", count: 2)
        #expect(queue.snapshot().map(\.obstacle) == [.suspension])
        queue.resume()
        try await handle.value
    }
}
