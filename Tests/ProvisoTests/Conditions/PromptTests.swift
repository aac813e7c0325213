import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests when and how often a gate shows prompts and runs preparations.
@Suite(.timeLimit(.minutes(5)))
struct PromptTests {
    let clock: ManualClock = ManualClock()
    let queue: AsyncOperationQueue
    let recorder: RecordingObserver = RecordingObserver()

    init() { queue = AsyncOperationQueue(clock: OperationClock(clock), observers: [recorder]) }

    /// Returns a condition that is unmet until it may prompt, and then returns `response`.
    private func makePrompt(response: Verdict = .satisfied) -> ScriptedCondition {
        ScriptedCondition(.unmet("prompt required"), answer: { response })
    }

    @Test func noPromptIsShownWhenGateIsAlreadyDecided() async throws {
        let prompt = makePrompt()
        #expect(try await report(of: prompt, BlockCondition { false }).verdict.kind == .unmet)
        #expect(try await report(of: AnyOfCondition([prompt, BlockCondition { true }])).verdict.isSatisfied)
        #expect(try await report(of: makePrompt(response: .refused("no")), prompt).verdict.kind == .refused)
        #expect(prompt.counts.value.prompts == 0)
    }

    @Test func promptsRunSeriallyOnceAfterPreparations() async throws {
        let log = Watched<[String]>([])
        let prompts = ["a", "b"].map { name in
            ScriptedCondition(.unmet("prompt required")) {
                log.append(name)
                await Task.yield()
                log.append(name)
                return .satisfied
            }
        }
        let preparable = ScriptedCondition(
            .unmet("down"),
            preparation: {
                log.append("up")
                $0.set(.satisfied)
            })
        #expect(try await report(of: prompts[0], prompts[1], preparable).verdict.isSatisfied)
        #expect(log.value == ["up", "a", "a", "b", "b"])
    }

    @Test func silentAndNegatedConditionsNeverPromptOrPrepare() async throws {
        let prompt = makePrompt()
        let preparable = ScriptedCondition(
            .unmet("down"), preparation: { _ in Issue.record("the preparation executed") })
        let silent = SilentCondition(AnyOfCondition([prompt, preparable]))
        #expect(try await report(of: silent).verdict.kind == .unmet)
        #expect(try await report(of: NegatedCondition(prompt)).verdict.kind == .unknown)
        #expect(try await report(of: NegatedCondition(SilentCondition(prompt))).verdict.kind == .unknown)
        #expect(try await report(of: NegatedCondition(preparable)).verdict.isSatisfied)
        #expect(try await report(of: preparable, BlockCondition { false }).verdict.kind == .unmet)
        #expect(prompt.counts.value.prompts == 0)
    }

    @Test func preparationRunsOnceAfterDependenciesAndReportsFailure() async throws {
        let log = Watched<[String]>([])
        let preparable = ScriptedCondition(
            .unmet("down"),
            preparation: { _ in
                log.append("prepare")
                throw ProvisoError(.failed, "no cable")
            })
        let dependency = queue.add {
            await Task.yield()
            log.append("dependency")
        }
        let handle = queue.add(after: [dependency], conditions: [preparable]) {}
        #expect(await handle.blockedReport?.verdict.reason == "scripted: down; preparing it failed: no cable")
        #expect(log.value == ["dependency", "prepare"])
    }

    @Test func promptTimeoutYieldsFinalUnmetVerdict() async throws {
        let prompt = ScriptedCondition(.unmet("prompt required")) {
            try? await Latch().wait()
            return .satisfied
        }
        let handle = queue.add(conditions: [prompt], wait: .forever) {
            Issue.record("the blocked operation executed")
        }
        try await prompt.counts.wait { $0.prompts == 1 }
        clock.advance(by: .seconds(300))
        #expect(
            await handle.blockedReport?.conditions.first?.verdict.description == "unmet: no answer within 5m")
    }

    @Test func confirmationIsDiscardedIfReevaluationFails() async throws {
        let power = ScriptedCondition(.satisfied)
        let promptCount = Watched(0)
        let prompt = ScriptedCondition(.unmet("prompt required")) {
            promptCount.update { $0 += 1 }
            if promptCount.value == 1 { power.set(.unmet("unplugged")) }
            return .satisfied
        }
        let handle = queue.add(conditions: [power, prompt], wait: .forever) {}
        try await recorder.wait(for: "waiting")
        #expect(promptCount.value == 1)
        power.set(.satisfied)
        try await handle.value
        #expect(promptCount.value == 2)
    }

    @Test(arguments: [true, false])
    func reevaluationAfterSlotWaitDoesNotPromptAgain(remainsSatisfied: Bool) async throws {
        let power = ScriptedCondition(.satisfied)
        let prompt = makePrompt()
        let latch = Latch()
        queue.maxConcurrent = 1
        queue.add { try await latch.wait() }
        let handle = queue.add(conditions: [power, prompt]) {}
        try await handle.waitForEvent("ready")
        if !remainsSatisfied { power.set(.unmet("unplugged")) }
        latch.open()
        #expect(await (handle.blockedReport == nil) == remainsSatisfied)
        #expect(prompt.counts.value.prompts == 1)
    }

    @Test func postponementReleasesCategoriesAndPromptsAgain() async throws {
        let responses = Watched<[Verdict]>([.postponed(for: .seconds(1800)), .satisfied])
        let prompt = ScriptedCondition(
            .unmet("prompt required"), answer: { responses.update { $0.removeFirst() } })
        let handle = queue.add(conditions: [prompt, MutuallyExclusive("later")]) {}
        try await recorder.wait(for: "waiting for scripted: postponed for 30m")
        try await AsyncOperationQueue().add(conditions: [MutuallyExclusive("later")]) {}.value
        try await clock.advanceToSleeper(after: .seconds(1800))
        try await handle.value
        #expect(responses.value.isEmpty)
    }

    @Test func refusedAlternativeDoesNotPromptAgainWhileWaiting() async throws {
        let power = ScriptedCondition(.unmet("unplugged"))
        let prompt = makePrompt(response: .refused("no"))
        let handle = queue.add(conditions: [AnyOfCondition([power, prompt])], wait: .forever) {}
        try await recorder.wait(for: "waiting")
        power.set(.unmet("still unplugged"))
        try await recorder.wait(for: "waiting", count: 2)
        power.set(.satisfied)
        try await handle.value
        #expect(prompt.counts.value.prompts == 1)
    }

    @Test func confirmationIsRetainedWhileAnotherPromptIsUnavailable() async throws {
        let prompt = makePrompt()
        let hasAgent = Watched(false)
        let passwordPrompt = ScriptedCondition(
            .unmet("prompt required"), answer: { hasAgent.value ? .satisfied : .unknown("no agent") })
        let handle = queue.add(conditions: [prompt, passwordPrompt], wait: .forever) {}
        try await passwordPrompt.counts.wait { $0.prompts >= 2 }
        hasAgent.update { $0 = true }
        passwordPrompt.set(.unmet("prompt required"))
        try await handle.value
        #expect(prompt.counts.value.prompts == 1)
    }

    @Test func promptingConditionStillAcquiresItsClaim() async throws {
        /// Is satisfied whenever it may prompt, but always loses its claim.
        struct PromptingLostClaimCondition: OperationCondition {
            let promptTimeout: Duration? = .defaultPromptTimeout

            func evaluate(_ context: ConditionContext) -> Verdict {
                Verdict(holds: context.mayPrompt, reason: "")
            }

            func claim(_ context: ConditionContext) -> Claim { .lost("it was taken") }
        }
        let verdict = try await report(of: PromptingLostClaimCondition()).verdict
        #expect(verdict.reason == "PromptingLostClaimCondition: it was taken")
    }
}
