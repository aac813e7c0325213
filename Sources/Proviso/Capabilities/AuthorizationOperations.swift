/// An operation that queries a capability's authorization status without prompting.
public struct GetAuthorizationStatus<Permission: Capability>: ConfigurableOperation {
    /// Conditions that must hold before the operation runs.
    public var conditions: [any OperationCondition] = []
    /// Observers of the operation.
    public var observers: [any OperationObserver] = []
    private let capability: Permission

    /// Creates an operation that queries the status of `capability`.
    public init(_ capability: Permission) { self.capability = capability }

    /// Returns the status.
    public func execute(_ context: OperationContext) async throws -> AuthorizationStatus {
        try await capability.status(ConditionContext(subject: context.subject, clock: context.clock))
    }
}

/// An operation that requests authorization for a capability, prompting if necessary.
public struct Authorize<Permission: Capability>: ConfigurableOperation {
    /// Conditions that must hold before the operation runs.
    public var conditions: [any OperationCondition] = []
    /// Observers of the operation.
    public var observers: [any OperationObserver] = []
    private let capability: Permission
    private let timeout: Duration

    /// Creates an operation that requests `capability`. The prompt is cancelled after `timeout`.
    public init(_ capability: Permission, timeout: Duration = .defaultPromptTimeout) {
        self.capability = capability
        self.timeout = timeout
    }

    /// Returns the resulting status. Throws ``TimeoutError`` if the prompt times out.
    public func execute(_ context: OperationContext) async throws -> AuthorizationStatus {
        let promptContext = ConditionContext(mayPrompt: true, subject: context.subject, clock: context.clock)
        return try await context.clock.limit(to: timeout) { try await capability.request(promptContext) }
    }
}
