/// Limits the number of concurrent operations across all queues: `ConcurrencyLimit("uploads", to: 3)`.
///
/// Operations that use the same name share the limit, including those that use ``MutuallyExclusive``. If their limits
/// differ, the lowest applies. An operation and its children count as one holder.
public struct ConcurrencyLimit: OperationCondition {
    private let category: ExclusionCategory

    /// Creates a limit for the operations that use `name`. If `limit` is less than 1, they fail without running.
    public init(_ name: String, to limit: Int) { category = ExclusionCategory(name, limit: limit) }

    /// The category's name, prefixed with "limit:".
    public var name: String { "limit:\(category)" }
    /// The exclusion category that the operation must acquire.
    public var exclusions: [ExclusionCategory] { category.validationError == nil ? [category] : [] }
    /// A structure that lets the queue skip evaluation, if the arguments are valid.
    public var structure: ConditionStructure { category.structure }

    /// Returns satisfied, because the queue enforces the limit. Throws ``RequestError`` if the limit is invalid.
    public func evaluate(_ context: ConditionContext) throws -> Verdict { try category.makeVerdict() }
}

/// Limits the number of operations that start within a sliding window: `RateLimit("api", to: 10, per: .seconds(1))`.
///
/// Operations that use the same name and period share the limit, across all queues that have the same clock.
public struct RateLimit: OperationCondition {
    private let category: ExclusionCategory

    /// Creates a rate limit for the operations that use `name`. If `limit` is less than 1 or `period` is negative, they
    /// fail without running.
    public init(_ name: String, to limit: Int, per period: Duration) {
        category = ExclusionCategory(name, limit: limit, cooldown: period)
    }

    /// The category's name, prefixed with "rate:".
    public var name: String { "rate:\(category)" }
    /// The exclusion category that the operation must acquire.
    public var exclusions: [ExclusionCategory] {
        category.validationError == nil && category.cooldown != .zero ? [category] : []
    }
    /// A structure that lets the queue skip evaluation, if the arguments are valid.
    public var structure: ConditionStructure { category.structure }

    /// Returns satisfied, because the queue enforces the rate. Throws ``RequestError`` if the limit or period is
    /// invalid.
    public func evaluate(_ context: ConditionContext) throws -> Verdict { try category.makeVerdict() }
}

extension ExclusionCategory {
    fileprivate var validationError: RequestError? {
        if limit < 1 { return RequestError("invalid limit \(limit); give 1 or more") }
        guard let cooldown, cooldown < .zero else { return nil }
        return RequestError("the rate limit's period is negative; give a duration such as 1 second")
    }

    fileprivate var structure: ConditionStructure {
        ConditionStructure(validationError == nil ? .exclusionOnly : .single)
    }

    fileprivate func makeVerdict() throws -> Verdict {
        if let validationError { throw validationError }
        return .satisfied
    }
}
