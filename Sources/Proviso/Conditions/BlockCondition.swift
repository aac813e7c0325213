/// A condition that is satisfied when a closure returns `true`.
public struct BlockCondition: OperationCondition {
    /// The condition's name in reports.
    public let name: String
    private let block: @Sendable () async throws -> Bool

    /// Creates a condition that evaluates `block`. If `block` throws, the verdict is unknown.
    public init(_ name: String = "BlockCondition", _ block: @escaping @Sendable () async throws -> Bool) {
        self.name = name
        self.block = block
    }

    /// Calls the closure.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        try await block() ? .satisfied("it is true") : .unmet("it is false")
    }
}
