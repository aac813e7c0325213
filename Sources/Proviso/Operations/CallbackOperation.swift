/// An operation that bridges completion-handler code. It holds its slot until `finish` is called.
///
/// If it is cancelled, it finishes immediately, but its exclusion categories stay held until `finish` is called or
/// deallocated, because the work may still be running.
public struct CallbackOperation<Success: Sendable>: ConfigurableOperation {
    /// Conditions that must hold before the operation runs.
    public var conditions: [any OperationCondition] = []
    /// Observers of the operation.
    public var observers: [any OperationObserver] = []
    private let start: @Sendable (OperationContinuation<Success>) -> Void

    /// Creates an operation that calls `start`, and completes when `finish` is called with a value or an error.
    public init(_ start: @escaping @Sendable (_ finish: OperationContinuation<Success>) -> Void) {
        self.start = start
    }

    /// Creates an operation that calls `start`, and completes without a value when `finish` is called.
    public init(_ start: @escaping @Sendable (_ finish: OperationContinuation<Void>) -> Void)
    where Success == Void {
        self.start = start
    }

    /// Starts the work and waits for its continuation.
    public func execute(_ context: OperationContext) async throws -> Success {
        let callbackState = CallbackState<Success>(resourceGuard: CallbackResourceGuard(context.job))
        return try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { continuation in
                if callbackState.begin(continuation) { start(OperationContinuation(callbackState)) }
            }
        } onCancel: {
            callbackState.cancel()
        }
    }
}
