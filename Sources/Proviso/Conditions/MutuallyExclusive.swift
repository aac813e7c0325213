/// Prevents operations from running concurrently: `MutuallyExclusive<Database>()` by type, or
/// `MutuallyExclusive("backup")` by name.
///
/// It is equivalent to a ``ConcurrencyLimit`` of 1.
public struct MutuallyExclusive<Category>: OperationCondition {
    /// The exclusion category that the operation must acquire.
    public let exclusions: [ExclusionCategory]

    /// Creates a condition that excludes other operations that use the type `Category`.
    public init() { exclusions = [ExclusionCategory(Category.self)] }

    /// Creates a condition that excludes other operations that use `name`.
    public init(_ name: String) where Category == String { exclusions = [ExclusionCategory(name)] }

    /// The category's name, prefixed with "exclusive:".
    public var name: String { "exclusive:\(exclusions[0])" }

    /// A structure that lets the queue skip evaluation.
    public var structure: ConditionStructure { ConditionStructure(.exclusionOnly) }

    /// Returns satisfied, because the queue enforces the exclusion.
    public func evaluate(_ context: ConditionContext) -> Verdict { .satisfied }
}
