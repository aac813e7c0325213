import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests verdict aggregation, the built-in conditions and `ProviderRegistry`.
@Suite(.timeLimit(.minutes(5)))
struct VerdictTests {
    /// Returns a condition whose verdict is of the given `kind`.
    private func makeCondition(_ kind: Verdict.Kind) -> ScriptedCondition {
        let verdicts: [Verdict] = [.satisfied, .unmet("not now"), .refused("no"), .unknown("unavailable")]
        return ScriptedCondition(verdicts.first { $0.kind == kind } ?? .satisfied)
    }

    @Test(arguments: Verdict.Kind.allCases, Verdict.Kind.allCases)
    func verdictsCombineByPrecedence(first: Verdict.Kind, second: Verdict.Kind) async throws {
        let highest = { (precedence: [Verdict.Kind]) in precedence.first { [first, second].contains($0) } }
        let allOfReport = try await report(of: makeCondition(first), makeCondition(second))
        #expect(allOfReport.verdict.kind == highest([.refused, .unknown, .unmet, .satisfied]))
        let anyOf = AnyOfCondition([makeCondition(first), makeCondition(second)])
        let expectedKind = highest([.satisfied, .unknown, .refused, .unmet])
        #expect(try await report(of: anyOf).verdict.kind == expectedKind)
        #expect(await anyOf.evaluate(ConditionContext()).kind == expectedKind)
    }

    @Test(arguments: zip(Verdict.Kind.allCases, [Verdict.Kind.unmet, .satisfied, .satisfied, .unknown]))
    func negationPreservesUnknown(kind: Verdict.Kind, negated: Verdict.Kind) async throws {
        #expect(try await report(of: NegatedCondition(makeCondition(kind))).verdict.kind == negated)
    }

    @Test func negatedThrowingConditionIsUnknown() async throws {
        let negated = NegatedCondition(BlockCondition { throw TestError() })
        let handle = AsyncOperationQueue().add(conditions: [negated]) {
            Issue.record("the blocked operation executed")
        }
        #expect(await handle.blockedReport?.verdict.kind == .unknown)
    }

    @Test func unmetConditionBlocksAndErrorListsEveryVerdict() async {
        let conditions = [BlockCondition("sunny") { true }, BlockCondition("warm") { false }]
        let handle = AsyncOperationQueue().add(conditions: conditions) {
            Issue.record("the blocked operation executed")
        }
        let message = await handle.outcome.error.map { "\($0)" }
        #expect(message == "did not run:\n  sunny: satisfied: it is true\n  warm: unmet: it is false")
    }

    @Test func emptyAllOfIsSatisfiedAndEmptyAnyOfIsUnmet() async throws {
        #expect(try await report(of: AllOfCondition([])).verdict.isSatisfied)
        #expect(try await report(of: AnyOfCondition([]), wait: .forever).verdict.kind == .unmet)
    }

    @Test func failedAndCancelledDependenciesAreDistinguished() async throws {
        let queue = AsyncOperationQueue()
        let failed = queue.add(name: "fetch") { throw TestError() }
        let cancelled = queue.add(name: "parse") { try await Latch().wait() }
        cancelled.cancel()
        let strict = NoFailedDependenciesCondition()
        let blocked = queue.add(after: [failed, cancelled], conditions: [strict], wait: .forever) {}
        let reason = await blocked.blockedReport?.conditions.first?.verdict.reason
        #expect(reason == "fetch failed, parse was cancelled")
        let lenient = NoFailedDependenciesCondition(allowingCancelled: true)
        try await queue.add(after: [cancelled], conditions: [lenient]) {}.value
        try await queue.add(after: [failed]) {}.value
    }

    @Test func ignoredConditionSkipsOperationWithoutFailingDependents() async throws {
        let queue = AsyncOperationQueue()
        let ignored = IgnoredCondition(makeCondition(.unmet))
        let skipped = queue.add(conditions: [ignored]) { Issue.record("the blocked operation executed") }
        let failed = queue.add(conditions: [ignored, makeCondition(.unmet)]) {}
        try await queue.add(after: [skipped], conditions: [NoFailedDependenciesCondition()]) {}.value
        let dependent = queue.add(after: [failed], conditions: [NoFailedDependenciesCondition()]) {}
        #expect(await dependent.blockedReport != nil)
    }

    @Test func registryValidatesRequestsAndSuggestsClosestName() async throws {
        let provider = BlockProvider(
            name: "weather", argument: .required("CITY"), help: "", options: ["units": ""]
        ) { request in
            BlockCondition(request.word) { true }
        }
        let registry = ProviderRegistry([provider])
        let condition = try await registry.makeCondition(ConditionRequest(" Weather:\u{301}A:b "))
        #expect(condition.name == "weather:\u{301}A:b ")
        let invalidRequests = [
            (ConditionRequest("wether:x"), "did you mean 'weather'"),
            (ConditionRequest("weather"), "write weather:CITY"),
            (ConditionRequest("weather:x", options: ["unit": "c"]), "did you mean 'units'"),
        ]
        for (request, expectedMessage) in invalidRequests {
            let error = await #expect(throws: RequestError.self) { try await registry.makeCondition(request) }
            #expect(error?.description.contains(expectedMessage) == true)
        }
    }
}
