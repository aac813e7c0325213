/// A reusable description of work. Only ``execute(_:)`` is required.
public protocol AsyncOperation<Success>: Sendable {
    /// The type of the operation's result.
    associatedtype Success: Sendable

    /// The operation's name in errors, logs and snapshots.
    var name: String? { get }

    /// The conditions that are attached whenever the operation is added to a queue.
    var conditions: [any OperationCondition] { get }

    /// The observers that are attached whenever the operation is added to a queue.
    var observers: [any OperationObserver] { get }

    /// Runs the operation's body. Cancelling the operation cancels the task that calls this method.
    func execute(_ context: OperationContext) async throws -> Success

    /// Called with `outcome` before any observer receives it, whether or not the body ran.
    func willFinish(_ outcome: OperationOutcome)
}

extension AsyncOperation {
    /// `nil`.
    public var name: String? { nil }
    /// An empty array.
    public var conditions: [any OperationCondition] { [] }
    /// An empty array.
    public var observers: [any OperationObserver] { [] }
    /// Does nothing.
    public func willFinish(_ outcome: OperationOutcome) {}
}

/// An operation to which conditions and observers can be added.
///
/// It has value semantics, so a mutation does not affect a copy that has already been added to a queue.
public protocol ConfigurableOperation<Success>: AsyncOperation {
    /// Conditions that must hold before the operation runs.
    var conditions: [any OperationCondition] { get set }
    /// Observers of the operation.
    var observers: [any OperationObserver] { get set }
}

extension ConfigurableOperation {
    /// Adds a condition that must hold before the operation runs.
    public mutating func addCondition(_ condition: any OperationCondition) { conditions.append(condition) }

    /// Adds an observer.
    public mutating func addObserver(_ observer: any OperationObserver) { observers.append(observer) }
}
