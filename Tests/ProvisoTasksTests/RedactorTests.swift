import FoundationEssentials
import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(1)))
struct RedactorTests {
    private struct NamedCondition: OperationCondition {
        let request: ConditionRequest

        var name: String { request.word }

        func evaluate(_ context: ConditionContext) throws -> Verdict {
            if request.argument == "secret-throw" { throw ProvisoError(.failed, "secret error") }
            return Verdict(holds: request.argument.hasSuffix("yes"), reason: "reason of \(request.argument)")
        }
    }

    /// Provides the installed plugins `plugin` and `lock`.
    private struct PluginSource: ProviderSource {
        func names() -> [String] { ["plugin", "lock"] }
        func description(of name: String) -> ProviderDescription? { nil }
        func makeCondition(_ request: ConditionRequest) -> (any OperationCondition)? {
            NamedCondition(request: request)
        }
    }

    private static let providers: [BlockProvider] = [
        BlockProvider(name: "power", argument: .optional("X"), help: "") { NamedCondition(request: $0) },
        BlockProvider(name: "command", argument: .optional("X"), help: "", traits: [.runsProgram]) {
            NamedCondition(request: $0)
        },
    ]

    private let registry: ProviderRegistry = ProviderRegistry(providers, fallingBackOn: PluginSource())

    private func evaluateGate(_ arguments: String) async throws -> GateReport {
        let parsed = ParsedArguments(
            arguments.split(separator: " ").map(String.init), options: CommandOption.gate)
        return try await GateSpecification(parsed).check(
            in: RunContext(scope: .user, registry: registry), on: AsyncOperationQueue(), for: .caller)
    }

    private func decodeRecord(_ fields: String) throws -> RunRecord {
        try JSONDecoder.read(
            from: #"{"version":1,"name":"a","pid":1,"requested":"2026-01-01T00:00:00Z",\#(fields)}"#.utf8)
    }

    @Test(arguments: [
        ("--if power:no", "power:no: reason of no"),
        ("--unless power:yes", "not power:yes: reason of yes"),
        ("--if command:secret", "command: only root may see why"),
        ("--if command:secret-throw", "command: only root may see why"),
        ("--unless plugin:secret-yes", "not plugin: only root may see why"),
        ("--if lock:secret", "lock: only root may see why"),
        ("--if power:no --if command:secret --or power:yes", "power:no: reason of no"),
    ])
    func reportShowsOnlyPublicReasonsOfBlockingConditions(arguments: String, expectedReason: String)
        async throws
    {
        let redacted = try #require(
            Redactor(registry).redact(RunOutcome.blocked(await evaluateGate(arguments))).report)
        #expect(redacted.verdict.reason == expectedReason)
        #expect(!redacted.conditions.description.contains("secret"))
    }

    @Test func conditionWithoutAProviderIsPrivate() async {
        let report = await NamedCondition(request: ConditionRequest("power:secret")).report()
        let redacted = Redactor(registry).redact(RunOutcome.blocked(report))
        #expect(redacted.detail == "a condition: only root may see why")
    }

    @Test func noEventOrOutcomeContainsPrivateText() async throws {
        let report = try await evaluateGate("--if command:secret")
        let outcomes: [RunOutcome] = [
            .blocked(report), .stopped(report), .invalidRequest(RequestError("secret")),
            .released(failure: "secret"), RunOutcome(ProvisoError(.failed, "secret")),
        ]
        let events: [RunEvent] = [
            .waiting(report), .started(report), .paused(report), .stopping(report), .info("secret"),
            .controlFailed("secret"), .prompting(condition: "plugin:secret"),
            .preparing(condition: "plugin:secret"), .waitingForJobs(jobs: "secret"),
        ]
        for event in events
            + outcomes.flatMap({ [.retryAbandoned($0), .retrying(attempt: 1, $0, delay: .zero)] })
        {
            #expect("\(event)".contains("secret"))
            #expect(!"\(Redactor(registry).redact(event) as Any)".contains("secret"))
        }
    }

    @Test(arguments: [
        ("power:no", "power:no: reason"), ("not command:secret", "not command: only root may see why"),
        ("plugin:secret", "plugin: only root may see why"), ("lock:secret", "lock: only root may see why"),
    ])
    func recordDetailIsRebuiltFromItsRedactedConditions(name: String, expectedDetail: String) throws {
        // The detail has the prefix of a retry message, which must not make it public.
        let record = try decodeRecord(
            #""state":"blocked","detail":"attempt secret","conditions":[{"name":"\#(name)","verdict":"unmet","reason":"reason"}]"#
        )
        #expect(Redactor(registry).redact(record).detail == expectedDetail)
    }

    @Test func lockHolderIsPublicUnlessAPluginIsNamedLock() throws {
        let record = try decodeRecord(
            #""state":"waiting","conditions":[{"name":"lock:a","verdict":"unmet","reason":"held"}]"#)
        #expect(Redactor(ProviderRegistry(Self.providers)).redact(record) == record)
    }

    @Test func recordBetweenAttemptsShowsOnlyTheirNumberAndStatus() throws {
        let record = try decodeRecord(
            #""state":"waiting","detail":"secret","verdict":"satisfied","conditions":[],"#
                + #""attempts":[{"started":"2026-01-01T00:00:00Z","status":3,"detail":"secret"}]"#)
        let redacted = Redactor(registry).redact(record)
        #expect(redacted.detail == "attempt 2")
        #expect(redacted.attempts?.map(\.detail) == ["it ended with status 3"])
    }
}
