/// Describes how a condition is composed of others, so that the queue can order the prompts of all of them.
public struct ConditionStructure: Sendable {
    /// The kind of a condition and its operands, from which ``ConditionTree`` builds its nodes.
    indirect enum Form: Sendable {
        case single
        case exclusionOnly
        case contended(any ContendedCondition)
        case all([any OperationCondition])
        case any([any OperationCondition])
        case negated(any OperationCondition)
        case ignored(any OperationCondition)
        case attributed(any OperationCondition, to: AttributedCondition.Provider)
        case restricted(any OperationCondition, to: AllowedActions)
        case sustained(any OperationCondition, SustainedCondition.LossResponse)
    }

    /// The side effects that a condition is allowed in addition to returning a verdict.
    struct AllowedActions: OptionSet, Sendable {
        static let prompt: AllowedActions = AllowedActions(rawValue: 1)
        static let prepare: AllowedActions = AllowedActions(rawValue: 2)
        static let exclude: AllowedActions = AllowedActions(rawValue: 4)
        static let all: AllowedActions = [.prompt, .prepare, .exclude]

        let rawValue: UInt8
    }

    let form: Form

    init(_ form: Form) { self.form = form }

    package init(contended condition: any ContendedCondition) { form = .contended(condition) }
}

/// A condition that is composed of others.
///
/// The queue evaluates the members directly, through ``OperationCondition/structure``. The default implementations are
/// for other callers.
public protocol CompositeCondition: OperationCondition {}

extension CompositeCondition {
    /// The exclusion categories of all members.
    public var exclusions: [ExclusionCategory] { ConditionTree([self]).categories }

    /// The longest prompt timeout of any member, or `nil` if no member prompts.
    public var promptTimeout: Duration? { ConditionTree([self]).leaves.compactMap(\.promptTimeout).max() }

    /// Evaluates the members and returns the combined verdict. If `context` allows prompts, they run one at a time.
    public func evaluate(_ context: ConditionContext) async -> Verdict {
        var tree = ConditionTree([self])
        await tree.check(context)
        while context.mayPrompt, case .prompt(let leaf) = tree.aggregateVerdict.nextAction, !Task.isCancelled
        {
            await tree.prompt(leaf, context)
            await tree.check(context)
        }
        return tree.report.verdict
    }

    /// Returns a stream that yields whenever a member may have changed.
    public func changes(_ context: ConditionContext) -> AsyncStream<Void>? {
        let tree = ConditionTree([self])
        return AsyncStream(bufferingPolicy: .bufferingNewest(1)) { continuation in
            let listener = ChangeListener(to: tree.leaves.indices, of: tree, context) { continuation.yield() }
            continuation.onTermination = { _ in listener.stop() }
        }
    }
}
