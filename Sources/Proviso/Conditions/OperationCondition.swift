/// A precondition that must be satisfied before an operation runs. Only ``evaluate(_:)`` is required.
public protocol OperationCondition: Sendable {
    /// The condition's name in reports. The default is the type's name.
    var name: String { get }

    /// The exclusion categories that the operation must acquire. The default is empty.
    var exclusions: [ExclusionCategory] { get }

    /// The timeout of the condition's prompt, or `nil` (the default) if the condition never prompts.
    ///
    /// A condition that prompts is first evaluated with ``ConditionContext/mayPrompt`` false, and returns unmet if it
    /// requires a prompt. When no other condition blocks the operation, it is evaluated with
    /// ``ConditionContext/mayPrompt`` true, and that evaluation is cancelled if the timeout expires.
    var promptTimeout: Duration? { get }

    /// The interval at which the condition is re-evaluated while ``changes(_:)`` provides no stream. The default is
    /// 5 seconds.
    var pollInterval: Duration { get }

    /// How the condition is composed of others. Use the default implementation.
    var structure: ConditionStructure { get }

    /// Returns the current verdict. If it throws, the verdict is unknown.
    func evaluate(_ context: ConditionContext) async throws -> Verdict

    /// Returns an operation that may satisfy an unmet condition, or `nil` (the default). It runs at most once per
    /// attempt.
    func preparation(_ context: ConditionContext) -> (any AsyncOperation)?

    /// Subscribes to the events that may change the verdict.
    ///
    /// The condition is re-evaluated after this method returns, so no change is lost. If the stream ends or the method
    /// throws, it is called again after ``pollInterval``. Conditions that are equal (`Hashable`) or the same object
    /// share one subscription.
    ///
    /// - Returns: A stream that yields after each possible change, or `nil` (the default) if the condition must be
    ///   polled.
    func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>?

    /// Acquires, without blocking, a resource that the operation must hold while it prompts and runs.
    ///
    /// It is called when the condition is satisfied. If it throws, the verdict is unknown and final. The default
    /// returns ``Claim/unneeded``.
    func claim(_ context: ConditionContext) throws -> Claim
}

extension OperationCondition {
    /// The type's name.
    public var name: String { "\(Self.self)" }
    /// An empty array.
    public var exclusions: [ExclusionCategory] { [] }
    /// `nil`: the condition never prompts.
    public var promptTimeout: Duration? { nil }
    /// Five seconds.
    public var pollInterval: Duration { .seconds(5) }
    /// The structure of a condition without members.
    public var structure: ConditionStructure { ConditionStructure(.single) }
    /// Returns `nil`: the condition has no preparation.
    public func preparation(_ context: ConditionContext) -> (any AsyncOperation)? { nil }
    /// Returns `nil`, so the condition is polled.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? { nil }
    /// Returns ``Claim/unneeded``.
    public func claim(_ context: ConditionContext) throws -> Claim { .unneeded }
}

/// The result of ``OperationCondition/claim(_:)``.
public enum Claim: Sendable {
    /// The condition has no resource to acquire.
    case unneeded
    /// The resource was acquired, and is released when the associated object is deinitialized.
    case held(any AnyObject & Sendable)
    /// Another contender acquired the resource first. The condition becomes unmet, with the associated reason.
    case lost(String)
}

extension Duration {
    /// The default timeout of a prompt: five minutes.
    public static let defaultPromptTimeout: Duration = .seconds(300)
}
