/// An operation that runs a closure.
///
/// The closure runs on the actor on which it was written, or on the main actor if it is marked `@MainActor`. It still
/// counts against its own queue's limit.
public struct AsyncBlockOperation<Success: Sendable>: ConfigurableOperation {
    /// Conditions that must hold before the operation runs.
    public var conditions: [any OperationCondition] = []
    /// Observers of the operation.
    public var observers: [any OperationObserver] = []
    private let body: @Sendable (OperationContext) async throws -> Success

    /// Creates an operation that runs `body`.
    public init(@_inheritActorContext _ body: @escaping @Sendable () async throws -> Success) {
        self.body = { _ in try await body() }
    }

    /// Creates an operation that runs `body` with a context for reporting progress and for producing or running other
    /// operations.
    public init(@_inheritActorContext _ body: @escaping @Sendable (OperationContext) async throws -> Success)
    { self.body = body }

    /// Calls the closure.
    public func execute(_ context: OperationContext) async throws -> Success { try await body(context) }
}
