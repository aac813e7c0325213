/// Receives the lifecycle events of operations.
public protocol OperationObserver: Sendable {
    /// Handles one event of `operation`. Calls are serial and in order, on any thread, but never from within `add`.
    ///
    /// Return quickly: the operation's dependents do not start until its observers have handled the `finished` event.
    func observe(_ event: OperationEvent, of operation: AnyOperationHandle)

    /// The event kinds that the observer requires. The default is all. A smaller set is faster, but other events may
    /// still be delivered.
    var interests: OperationEvent.Kinds { get }
}

extension OperationObserver {
    /// All events.
    public var interests: OperationEvent.Kinds { .all }
}
