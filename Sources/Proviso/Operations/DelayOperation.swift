/// An operation that sleeps for a duration, for use as a dependency. It holds no slot while it sleeps.
public struct DelayOperation: ConfigurableOperation {
    /// Conditions that must hold before the operation runs.
    public var conditions: [any OperationCondition] = []
    /// Observers of the operation.
    public var observers: [any OperationObserver] = []
    private let delay: Duration

    /// Creates an operation that sleeps for `delay`. With zero or less, it finishes immediately.
    public init(_ delay: Duration) { self.delay = delay }

    /// Sleeps on the queue's clock.
    public func execute(_ context: OperationContext) async throws {
        try await context.sleepReleasingSlot(self, for: delay)
    }
}
