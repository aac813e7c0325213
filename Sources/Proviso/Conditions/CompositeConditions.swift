/// A logical AND: satisfied when every member is. Otherwise the precedence is refused, unknown, unmet.
public struct AllOfCondition: CompositeCondition {
    private let members: [any OperationCondition]

    /// Creates the conjunction of `members`. It is satisfied if `members` is empty.
    public init(_ members: [any OperationCondition]) { self.members = members }

    /// The members' names.
    public var name: String { "(" + members.map(\.name).joined(separator: " and ") + ")" }
    /// The structure that exposes the members to the queue.
    public var structure: ConditionStructure { ConditionStructure(.all(members)) }
}

/// A logical OR: satisfied when any member is. Otherwise the precedence is unknown, refused, unmet.
public struct AnyOfCondition: CompositeCondition {
    private let members: [any OperationCondition]

    /// Creates the disjunction of `members`. It is never satisfied if `members` is empty.
    public init(_ members: [any OperationCondition]) { self.members = members }

    /// The members' names.
    public var name: String { "(" + members.map(\.name).joined(separator: " or ") + ")" }
    /// The structure that exposes the members to the queue.
    public var structure: ConditionStructure { ConditionStructure(.any(members)) }
}

/// A logical NOT: satisfied when the wrapped condition is unmet or refused.
///
/// An unknown verdict stays unknown, and ``Verdict/moot(_:)`` stays unmet. The wrapped condition never prompts or
/// prepares, so the verdict is unknown if it requires a prompt.
public struct NegatedCondition: CompositeCondition {
    /// The start of ``name``. Run records store it, so it cannot change.
    package static let namePrefix: String = "not "

    private let base: any OperationCondition

    /// Negates `base`.
    public init(_ base: any OperationCondition) { self.base = base }

    /// The wrapped condition's name, prefixed with "not".
    public var name: String { Self.namePrefix + base.name }
    /// The structure that exposes the wrapped condition to the queue.
    public var structure: ConditionStructure { ConditionStructure(.negated(base)) }
}

/// Disables a condition's prompt and preparation. The verdict is unmet if the condition requires a prompt.
public struct SilentCondition: CompositeCondition {
    private let base: any OperationCondition

    /// Wraps `base`.
    public init(_ base: any OperationCondition) { self.base = base }

    /// The wrapped condition's name.
    public var name: String { base.name }
    /// The structure that exposes the wrapped condition to the queue.
    public var structure: ConditionStructure { ConditionStructure(.restricted(base, to: .exclude)) }
}

/// Disables a condition's exclusions, for a caller that enforces them itself, and optionally its prompt and
/// preparation.
package struct RestrictedCondition: CompositeCondition {
    package let name: String
    package let structure: ConditionStructure

    package init(_ base: any OperationCondition, mayPrompt: Bool, mayPrepare: Bool) {
        name = base.name
        structure = ConditionStructure(
            .restricted(base, to: [mayPrompt ? .prompt : [], mayPrepare ? .prepare : []]))
    }
}

/// Labels another condition's report entries with the provider that created it.
package struct AttributedCondition: CompositeCondition {
    /// The provider's name, and whether its reasons may be shown to unprivileged users.
    struct Provider: Sendable {
        let name: String
        let isPublic: Bool
    }

    package let name: String
    package let structure: ConditionStructure

    /// Wraps `base`. If `isPublic` is true, its name and its reasons may be shown to unprivileged users.
    package init(_ base: any OperationCondition, provider: String, isPublic: Bool) {
        name = base.name
        structure = ConditionStructure(.attributed(base, to: Provider(name: provider, isPublic: isPublic)))
    }
}

/// Skips the operation, instead of failing it, when the wrapped condition is not satisfied.
///
/// The operation does not run, and ends as ``OperationOutcome/skipped(_:)``, which groups and
/// ``NoFailedDependenciesCondition`` do not treat as a failure.
public struct IgnoredCondition: CompositeCondition {
    private let base: any OperationCondition

    /// Ignores the failure of `base`.
    public init(_ base: any OperationCondition) { self.base = base }

    /// The wrapped condition's name.
    public var name: String { base.name }
    /// The structure that exposes the wrapped condition to the queue.
    public var structure: ConditionStructure { ConditionStructure(.ignored(base)) }
}

/// A condition that must remain satisfied while the operation runs. An unknown verdict counts as a loss.
///
/// Inside a negation or a disjunction, it causes that entire expression to be monitored. A condition that prompts can
/// be sustained only if it is wrapped in a ``SilentCondition``.
public struct SustainedCondition: CompositeCondition {
    /// The action to take when the condition is no longer satisfied.
    public enum LossResponse: Sendable {
        /// The operation is cancelled with a ``ConditionLostError``.
        case cancel
        /// The operation continues, and its observers are notified of each loss and each recovery.
        case report
    }

    private let base: any OperationCondition
    private let response: LossResponse

    /// Monitors `base` while the operation runs, and applies `response` when it is no longer satisfied.
    public init(_ base: any OperationCondition, onLoss response: LossResponse = .cancel) {
        self.base = base
        self.response = response
    }

    /// The wrapped condition's name.
    public var name: String { base.name }
    /// The structure that exposes the wrapped condition to the queue.
    public var structure: ConditionStructure { ConditionStructure(.sustained(base, response)) }
}
