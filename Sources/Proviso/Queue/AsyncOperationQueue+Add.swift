extension AsyncOperationQueue {
    /// Adds an operation and returns its handle. The same value can be added any number of times.
    ///
    /// - Parameters:
    ///   - operation: The operation to run, with its own conditions and observers.
    ///   - name: The name in errors, logs and snapshots. It overrides the operation's own name.
    ///   - dependencies: Operations, of any queue, that must finish first, regardless of their outcome.
    ///   - conditions: Additional conditions, all of which must be satisfied.
    ///   - wait: How long to wait for unsatisfied conditions.
    ///   - subject: The process for which conditions are evaluated. The default is the parent's, or this process.
    ///   - observers: Additional observers.
    ///   - priority: The operation's priority among those that are ready.
    ///   - unique: A key that at most one unfinished operation of the queue has, and the policy for a duplicate.
    @discardableResult
    public func add<Operation: AsyncOperation>(
        _ operation: Operation,
        name: String? = nil,
        after dependencies: [any OperationHandleProtocol] = [],
        conditions: [any OperationCondition] = [],
        wait: WaitPolicy = .never,
        onBehalfOf subject: Subject? = nil,
        observers: [any OperationObserver] = [],
        priority: OperationPriority = .normal,
        unique: Uniqueness? = nil
    ) -> OperationHandle<Operation.Success> {
        let job = Job(operation, queue: state, priority: priority)
        if let name = name ?? operation.name { job.ensureSideTable().name = name }
        if let subject = subject ?? state.parent?.subject { job.ensureSideTable().subject = subject }
        if !dependencies.isEmpty { job.ensureSideTable().dependencies = dependencies.map(\.erased.job) }
        job.attach(operation.conditions.appending(conditions), wait: wait)
        job.attach(operation.observers.appending(observers).appending(state.observers))
        if let unique {
            let uniqueJob = job.add(as: unique, returning: Operation.Success.self)
            return OperationHandle(erased: AnyOperationHandle(job: uniqueJob))
        }
        Scheduler.transact { $0.add(job) }
        return OperationHandle(erased: AnyOperationHandle(job: job))
    }

    /// Adds a closure as an ``AsyncBlockOperation``. The other parameters are the same as for adding an operation.
    ///
    /// `body` inherits the actor isolation of its context, like the closure of a `Task`.
    @discardableResult @inlinable
    public func add<Success: Sendable>(
        name: String? = nil,
        after dependencies: [any OperationHandleProtocol] = [],
        conditions: [any OperationCondition] = [],
        wait: WaitPolicy = .never,
        onBehalfOf subject: Subject? = nil,
        observers: [any OperationObserver] = [],
        priority: OperationPriority = .normal,
        unique: Uniqueness? = nil,
        @_inheritActorContext _ body: @escaping @Sendable () async throws -> Success
    ) -> OperationHandle<Success> {
        add(
            ClosureOperation(body: body), name: name, after: dependencies, conditions: conditions, wait: wait,
            onBehalfOf: subject, observers: observers, priority: priority, unique: unique)
    }

    /// Adds a closure that receives an ``OperationContext``, to report progress or to produce or run other operations.
    @discardableResult @inlinable
    public func add<Success: Sendable>(
        name: String? = nil,
        after dependencies: [any OperationHandleProtocol] = [],
        conditions: [any OperationCondition] = [],
        wait: WaitPolicy = .never,
        onBehalfOf subject: Subject? = nil,
        observers: [any OperationObserver] = [],
        priority: OperationPriority = .normal,
        unique: Uniqueness? = nil,
        @_inheritActorContext _ body: @escaping @Sendable (OperationContext) async throws -> Success
    ) -> OperationHandle<Success> {
        add(
            AsyncBlockOperation(body), name: name, after: dependencies, conditions: conditions, wait: wait,
            onBehalfOf: subject, observers: observers, priority: priority, unique: unique)
    }
}

/// An operation that consists only of a closure.
///
/// It fits in an existential's inline buffer, which saves about 25% of the time and memory per operation. It is created
/// in the caller's module, where its type is known, which avoids a metadata lookup for each closure.
@usableFromInline
struct ClosureOperation<Success: Sendable>: AsyncOperation {
    private let body: @Sendable () async throws -> Success

    @usableFromInline
    init(body: @escaping @Sendable () async throws -> Success) { self.body = body }

    @usableFromInline
    func execute(_ context: OperationContext) async throws -> Success { try await body() }
}

extension Array {
    /// Concatenates two arrays. Avoiding the copy if either is empty saves about 15% per operation.
    fileprivate consuming func appending(_ other: [Element]) -> [Element] {
        other.isEmpty ? self : isEmpty ? other : self + other
    }
}
