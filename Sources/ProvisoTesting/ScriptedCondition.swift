@_spi(Providers) import Proviso

/// A mock condition whose verdict a test sets, and which counts its evaluations and subscriptions.
public final class ScriptedCondition: OperationCondition {
    /// The call counts of a scripted condition.
    public struct Counts: Hashable, Sendable {
        /// The number of evaluations without a prompt.
        public var checks: Int = 0
        /// The number of evaluations with a prompt.
        public var prompts: Int = 0
        /// The total number of change subscriptions.
        public var subscriptions: Int = 0
        /// The number of change subscriptions that are still open.
        public var openSubscriptions: Int = 0
    }

    /// The condition's name in reports.
    public let name: String
    /// The exclusion categories that the operation must acquire.
    public let exclusions: [ExclusionCategory]
    /// The counts so far.
    public let counts: Watched<Counts> = Watched(Counts())
    private let script: Watched<(verdict: Verdict, revision: Int)>
    private let answer: (@Sendable () async throws -> Verdict)?
    private let prepare: (@Sendable (ScriptedCondition) async throws -> Void)?

    /// Creates a condition.
    ///
    /// - Parameters:
    ///   - verdict: The initial verdict of an evaluation without a prompt.
    ///   - name: The condition's name in reports.
    ///   - exclusions: The exclusion categories that the operation must acquire.
    ///   - answer: Simulates the user's response to a prompt. If it is `nil`, the condition never prompts.
    ///   - preparation: The body of the preparation that runs if the condition is unmet.
    public init(
        _ verdict: Verdict, name: String = "scripted", exclusions: [ExclusionCategory] = [],
        answer: (@Sendable () async throws -> Verdict)? = nil,
        preparation: (@Sendable (ScriptedCondition) async throws -> Void)? = nil
    ) {
        self.name = name
        self.exclusions = exclusions
        self.answer = answer
        script = Watched((verdict, 0))
        prepare = preparation
    }

    /// The default prompt timeout if the condition has an `answer` closure, and otherwise `nil`.
    public var promptTimeout: Duration? { answer == nil ? nil : .defaultPromptTimeout }

    /// Sets the verdict, and signals a change to all subscribers.
    public func set(_ verdict: Verdict) { script.update { $0 = (verdict, $0.revision + 1) } }

    /// Returns the result of the `answer` closure if there is one and `context` allows prompting, and otherwise the
    /// verdict.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        if context.mayPrompt, let answer {
            counts.update { $0.prompts += 1 }
            return try await answer()
        }
        defer { counts.update { $0.checks += 1 } }
        return script.value.verdict
    }

    /// Returns an operation that runs the `preparation` closure, or `nil` if there is none.
    public func preparation(_ context: ConditionContext) -> (any AsyncOperation)? {
        prepare.map { prepare in AsyncBlockOperation { try await prepare(self) } }
    }

    /// Returns a stream that yields after each call to ``set(_:)``.
    public func changes(_ context: ConditionContext) -> AsyncStream<Void>? {
        let initialRevision = script.value.revision
        counts.update {
            $0.subscriptions += 1
            $0.openSubscriptions += 1
        }
        return .signalling { [script, counts] signal in
            defer { counts.update { $0.openSubscriptions -= 1 } }
            var revision = initialRevision
            while true {
                revision = try await script.wait { [revision] in $0.revision > revision }.revision
                signal()
            }
        }
    }
}
