/// Calls a closure for every event.
public struct BlockObserver: OperationObserver {
    private let handler: @Sendable (AnyOperationHandle, OperationEvent) -> Void

    /// Creates an observer that calls `handler`.
    public init(_ handler: @escaping @Sendable (AnyOperationHandle, OperationEvent) -> Void) {
        self.handler = handler
    }

    /// Calls the closure.
    public func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        handler(operation, event)
    }
}

/// Calls a closure when an operation's body begins.
public struct StartedObserver: OperationObserver {
    private let handler: @Sendable (AnyOperationHandle) -> Void

    /// Creates an observer that calls `handler`.
    public init(_ handler: @escaping @Sendable (AnyOperationHandle) -> Void) { self.handler = handler }

    /// The one event kind that this observer handles.
    public var interests: OperationEvent.Kinds { .started }

    /// Calls the handler if `event` is of the observed kind.
    public func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        if case .started = event { handler(operation) }
    }
}

/// Calls a closure when an operation is cancelled.
public struct CancelledObserver: OperationObserver {
    private let handler: @Sendable (AnyOperationHandle, any Error) -> Void

    /// Creates an observer that calls `handler`.
    public init(_ handler: @escaping @Sendable (AnyOperationHandle, any Error) -> Void) {
        self.handler = handler
    }

    /// The one event kind that this observer handles.
    public var interests: OperationEvent.Kinds { .cancelled }

    /// Calls the handler if `event` is of the observed kind.
    public func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        if case .cancelled(let error) = event { handler(operation, error) }
    }
}

/// Calls a closure when an operation produces another.
public struct ProducedObserver: OperationObserver {
    private let handler: @Sendable (AnyOperationHandle, _ produced: AnyOperationHandle) -> Void

    /// Creates an observer that calls `handler`.
    public init(_ handler: @escaping @Sendable (AnyOperationHandle, _ produced: AnyOperationHandle) -> Void) {
        self.handler = handler
    }

    /// The one event kind that this observer handles.
    public var interests: OperationEvent.Kinds { .produced }

    /// Calls the handler if `event` is of the observed kind.
    public func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        if case .produced(let produced) = event { handler(operation, produced) }
    }
}

/// Calls a closure when an operation finishes, whether or not it ran.
public struct FinishedObserver: OperationObserver {
    private let handler: @Sendable (AnyOperationHandle, OperationOutcome) -> Void

    /// Creates an observer that calls `handler`.
    public init(_ handler: @escaping @Sendable (AnyOperationHandle, OperationOutcome) -> Void) {
        self.handler = handler
    }

    /// The one event kind that this observer handles.
    public var interests: OperationEvent.Kinds { .finished }

    /// Calls the handler if `event` is of the observed kind.
    public func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        if case .finished(let outcome) = event { handler(operation, outcome) }
    }
}
