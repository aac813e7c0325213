/// A condition that is satisfied when a capability is authorized. It prompts if the user must decide.
public struct AuthorizedFor<Permission: Capability>: OperationCondition, Hashable {
    /// The timeout of the authorization prompt.
    public let promptTimeout: Duration?
    private let capability: Permission

    /// Creates a condition that requires `capability`. Its prompt is cancelled after `timeout`.
    public init(_ capability: Permission, timeout: Duration = .defaultPromptTimeout) {
        self.capability = capability
        promptTimeout = timeout
    }

    /// The capability's name.
    public var name: String { capability.name }

    /// Requests the capability if `context` allows prompting, and otherwise queries its status.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        try await (context.mayPrompt ? capability.request(context) : capability.status(context)).verdict
    }

    /// Returns the capability's change stream.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await capability.changes(context)
    }
}
