import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests `GateReport` values from `report(_:)`, `reports()` and `OperationContext.report`.
@Suite(.timeLimit(.minutes(5)))
struct ReportTests {
    @Test func standaloneReportNeverPrompts() async {
        let prompt = ScriptedCondition(.unmet("prompt required"), answer: { .satisfied })
        let report = await AllOfCondition([BlockCondition { true }, prompt]).report(
            ConditionContext(mayPrompt: true))
        #expect(
            report.conditions.map(\.verdict.kind) == [.satisfied, .unmet] && report.verdict.kind == .unmet)
    }

    @Test(arguments: [0, 1, 2], [WaitPolicy.never, .forever])
    func operationCanReadEachConditionVerdict(count: Int, wait: WaitPolicy) async throws {
        let reasons = (0..<count).map { "reason \($0)" }
        let conditions = reasons.map { ScriptedCondition(.satisfied($0)) }
        let report = try await AsyncOperationQueue().add(conditions: conditions, wait: wait) { $0.report }
            .value
        #expect(report.conditions.map(\.verdict.reason) == reasons && report.verdict.isSatisfied)
    }

    @Test func reportsStreamEmitsEachChangeUntilCancelled() async throws {
        let condition = ScriptedCondition(.unmet("down"))
        let kinds = Watched<[Verdict.Kind]>([])
        let subscriber = Task {
            for await report in NegatedCondition(condition).reports() { kinds.append(report.verdict.kind) }
        }
        try await kinds.wait { $0.count == 1 }
        condition.set(.satisfied)
        try await kinds.wait { $0.count == 2 }
        subscriber.cancel()
        try await condition.counts.wait { $0.subscriptions == 1 && $0.openSubscriptions == 0 }
        #expect(kinds.value == [.satisfied, .unmet])
    }

    @Test func customFinalVerdictEndsWait() async throws {
        let verdict = try await report(of: ScriptedCondition(.unmet("never").final), wait: .forever).verdict
        #expect(verdict.kind == .unmet && verdict.isFinal)
    }
}
