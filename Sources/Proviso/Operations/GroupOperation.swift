/// An operation that runs others as its children, and ends when they all have.
///
/// The group takes one slot of its queue. Its children may re-enter its exclusion categories, while still
/// excluding each other. Cancelling it cancels them.
public struct GroupOperation: ConfigurableOperation {
    /// Conditions that must hold before the operation runs.
    public var conditions: [any OperationCondition] = []
    /// Observers of the operation.
    public var observers: [any OperationObserver] = []
    private let maxConcurrent: Int?
    private let failsFast: Bool
    private let populate: @Sendable (AsyncOperationQueue) async throws -> Void

    /// Creates a group whose children `populate` adds. More can be added while any child is unfinished.
    ///
    /// - Parameters:
    ///   - maxConcurrent: The maximum number of children that run concurrently.
    ///   - failFast: Whether the first failure cancels the other children.
    ///   - populate: Receives the group's child queue. If it throws, the children are cancelled.
    public init(
        maxConcurrent: Int? = nil, failFast: Bool = false,
        _ populate: @escaping @Sendable (_ group: AsyncOperationQueue) async throws -> Void
    ) {
        self.maxConcurrent = maxConcurrent
        self.failsFast = failFast
        self.populate = populate
    }

    /// Runs the children, and throws a ``GroupError`` if any failed.
    public func execute(_ context: OperationContext) async throws {
        let failures = Locked(GroupError())
        let collector = FinishedObserver { [failsFast] child, outcome in
            if case .skipped = outcome { return }
            if case .cancelled(is CancellationError) = outcome { return }
            guard let error = outcome.error else { return }
            failures.withLock { $0.record(error) }
            if failsFast {
                AsyncOperationQueue(child.job.queue, isOwner: false).abort(with: CancellationError())
            }
        }
        do {
            try await context.withChildren(maxConcurrent: maxConcurrent, observers: [collector], populate)
        } catch is CancellationError where failures.current.count > 0 {
            // `populate` was awaiting a child that a sibling's failure cancelled.
        }
        if failures.current.count > 0 { throw failures.current }
    }
}

/// The error that a group throws if any of its children failed or was cancelled with an error.
public struct GroupError: Error, CustomStringConvertible {
    /// The first 100 errors, in chronological order.
    public private(set) var errors: [any Error] = []
    /// The number of failed children.
    public private(set) var count: Int = 0

    /// The number of failures and the first error.
    public var description: String {
        "\(count) of the group's operations failed" + errors.prefix(1).map { ", first with: \($0)" }.joined()
    }

    fileprivate mutating func record(_ error: any Error) {
        count += 1
        if errors.count < 100 { errors.append(error) }
    }
}
