import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests that a gate short-circuits as soon as its verdict is determined, and never uses a stale verdict.
@Suite(.timeLimit(.minutes(5)))
struct GateEvaluationTests {
    let clock: ManualClock = ManualClock()
    let queue: AsyncOperationQueue
    let recorder: RecordingObserver = RecordingObserver()
    /// A condition whose evaluation suspends until it is cancelled.
    let hungCondition: BlockCondition = BlockCondition("hung") {
        try await Latch().wait()
        return true
    }

    init() { queue = AsyncOperationQueue(clock: OperationClock(clock), observers: [recorder]) }

    @Test func anyOfShortCircuitsSlowAlternative() async throws {
        let gateReport = try await report(of: AnyOfCondition([hungCondition, BlockCondition { true }]))
        #expect(gateReport.verdict.isSatisfied)
        #expect(gateReport.conditions[0].verdict.reason.contains("not awaited"))
    }

    @Test func alternativeBecomingSatisfiedCancelsSlowEvaluation() async throws {
        let flag = ScriptedCondition(.unmet("not yet"))
        let handle = queue.add(conditions: [AnyOfCondition([hungCondition, flag])], wait: .forever) {}
        try await flag.counts.wait { $0.checks > 0 }
        flag.set(.satisfied)
        try await handle.value
    }

    @Test func alternativeBecomingSatisfiedCancelsPrompt() async throws {
        let flag = ScriptedCondition(.unmet("not yet"))
        let promptCancelled = Latch()
        let prompt = ScriptedCondition(.unmet("prompt required")) {
            try? await Latch().wait()
            promptCancelled.open()
            return .refused("too late")
        }
        let handle = queue.add(conditions: [AnyOfCondition([flag, prompt])], wait: .forever) {}
        try await prompt.counts.wait { $0.prompts == 1 }
        flag.set(.satisfied)
        try await handle.value
        try await promptCancelled.wait()
    }

    @Test func hungAlternativeDelaysLossOnlyByGracePeriod() async throws {
        let flag = ScriptedCondition(.satisfied)
        let handle = queue.add(conditions: [SustainedCondition(AnyOfCondition([flag, hungCondition]))]) {
            try await Latch().wait()
        }
        try await recorder.wait(for: "started")
        flag.set(.unmet("unavailable"))
        try await clock.advanceToSleeper(after: .seconds(2))
        #expect(await handle.outcome.error is ConditionLostError)
    }

    @Test func sustainedAnyOfReevaluatesAlternativesBeforeReportingLoss() async throws {
        let first = ScriptedCondition(.satisfied)
        let secondState = Watched((isSatisfied: false, evaluationCount: 0))
        let latch = Latch()
        let polled = BlockCondition {
            secondState.update {
                if $0.isSatisfied { $0.evaluationCount += 1 }
                return $0.isSatisfied
            }
        }
        let handle = queue.add(conditions: [SustainedCondition(AnyOfCondition([first, polled]))]) {
            try await latch.wait()
        }
        try await recorder.wait(for: "started")
        secondState.update { $0.isSatisfied = true }
        first.set(.unmet("unavailable"))
        try await secondState.wait { $0.evaluationCount > 0 }
        latch.open()
        try await handle.value
    }

    @Test func mootVerdictStaysUnmetUnderNegation() async throws {
        let moot = ScriptedCondition(.moot("offline"))
        let unmet = ScriptedCondition(.unmet("no"))
        let cases: [(any OperationCondition, Verdict.Kind)] = [
            (moot, .unmet), (NegatedCondition(moot), .unmet), (AnyOfCondition([moot, unmet]), .unmet),
            (AllOfCondition([moot, BlockCondition { true }]), .unmet),
            (AllOfCondition([moot, unmet]), .satisfied),
        ]
        for (condition, kind) in cases {
            #expect(try await report(of: NegatedCondition(condition)).verdict.kind == kind)
        }
    }

    @Test func polledConditionKeepsItsIntervalWhileAnotherChanges() async throws {
        let flag = ScriptedCondition(.unmet("0"))
        let evaluationCount = Watched(0)
        let polled = BlockCondition {
            evaluationCount.update { $0 += 1 }
            return true
        }
        let handle = queue.add(conditions: [flag, polled], wait: .forever) {}
        for iteration in 1...5 {
            try await recorder.wait(for: "waiting", count: iteration)
            flag.set(.unmet("\(iteration)"))
        }
        #expect(evaluationCount.value == 1)
        flag.set(.satisfied)
        try await handle.value
        #expect(evaluationCount.value == 2)
    }

    @Test func failedSubscriptionIsReportedOnceAndFallsBackToPolling() async throws {
        /// Throws from `changes(_:)`.
        struct FailingSubscriptionCondition: OperationCondition {
            let isSatisfied: Watched<Bool> = Watched(false)

            func evaluate(_ context: ConditionContext) -> Verdict {
                Verdict(holds: isSatisfied.value, reason: "")
            }

            func changes(_ context: ConditionContext) throws -> AsyncStream<Void>? {
                throw ProvisoError(.failed, "injected subscription error")
            }
        }
        let condition = FailingSubscriptionCondition()
        let handle = queue.add(conditions: [condition], wait: .forever) {}
        for _ in 0..<3 { try await clock.advanceToSleeper(after: .seconds(5)) }
        condition.isSatisfied.update { $0 = true }
        let clockTask = Task { while true { try await clock.advanceToSleeper(after: .seconds(5)) } }
        try await handle.value
        clockTask.cancel()
        #expect(recorder.events.count { $0.description.contains("injected subscription error") } == 1)
    }

    @Test func conditionsAreReevaluatedAfterClaimsAreAcquired() async throws {
        /// Clears `isDue` when it is claimed, which invalidates an earlier verdict based on `isDue`.
        final class InvalidatingClaimCondition: OperationCondition {
            let isDue: Watched<Bool> = Watched(true)

            func evaluate(_ context: ConditionContext) -> Verdict { .satisfied }

            /// Simulates a previous holder that completed the job between evaluation and claim.
            func claim(_ context: ConditionContext) -> Claim {
                isDue.update { $0 = false }
                return .held(self)
            }
        }
        let condition = InvalidatingClaimCondition()
        let isDue = BlockCondition { condition.isDue.value }
        #expect(try await report(of: condition, isDue).verdict.kind == .unmet)
    }

    @Test func skippedAlternativeIsEvaluatedWhenOtherLosesItsClaim() async throws {
        /// Is satisfied once the other alternative has begun its evaluation, but always loses its claim.
        struct LostClaimCondition: OperationCondition {
            let evaluationCount: Watched<Int>

            func evaluate(_ context: ConditionContext) async throws -> Verdict {
                try await evaluationCount.wait { $0 > 0 }
                return .satisfied
            }

            func claim(_ context: ConditionContext) -> Claim { .lost("held by another process") }
        }
        let evaluationCount = Watched(0)
        let initiallyHung = BlockCondition {
            evaluationCount.update { $0 += 1 }
            if evaluationCount.value == 1 { try await Latch().wait() }
            return true
        }
        let anyOf = AnyOfCondition([LostClaimCondition(evaluationCount: evaluationCount), initiallyHung])
        #expect(try await report(of: anyOf).verdict.isSatisfied)
    }

    @Test func promptAsAlternativeToSustainedConditionIsRejected() async throws {
        let prompt = ScriptedCondition(.unmet("prompt required"), answer: { .satisfied })
        let gateReport = try await report(
            of: AnyOfCondition([SustainedCondition(ScriptedCondition(.unmet("no"))), prompt]))
        #expect(gateReport.verdict.reason.contains("cannot be required to keep holding"))
        #expect(prompt.counts.value.prompts == 0)
    }

    @Test func negatedConstantConditionEndsWait() async throws {
        let gateReport = try await report(
            of: NegatedCondition(NoFailedDependenciesCondition()), wait: .forever)
        #expect(gateReport.verdict.kind == .unmet && gateReport.verdict.isFinal)
    }

    @Test func finalModifierPreservesRedundantFlag() async throws {
        #expect(try await report(of: ScriptedCondition(.redundant("done").final)).verdict.isRedundant)
    }

    @Test func zeroWaitTimeoutDoesNotSubscribe() async throws {
        let condition = ScriptedCondition(.unmet("no"))
        let gateReport = try await report(of: AnyOfCondition([condition]), wait: .upTo(.zero))
        #expect(gateReport.verdict.kind == .unmet && condition.counts.value.subscriptions == 0)
    }
}
