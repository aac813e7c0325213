/// Completes a ``CallbackOperation``. Only the first call has an effect. If it is deallocated without being called, the
/// operation fails.
public final class OperationContinuation<Success: Sendable>: Sendable {
    private let callbackState: CallbackState<Success>

    init(_ callbackState: CallbackState<Success>) { self.callbackState = callbackState }

    deinit {
        let message = "the operation dropped its continuation without calling it"
        callbackState.finish(with: .failure(ProvisoError(.invalidState, message)))
    }

    /// Completes the operation with `result`.
    public func callAsFunction(with result: Result<Success, some Error>) {
        callbackState.finish(with: result.mapError { $0 })
    }

    /// Completes the operation with `value`.
    public func callAsFunction(returning value: Success) { callbackState.finish(with: .success(value)) }

    /// Fails the operation with `error`.
    public func callAsFunction(throwing error: any Error) { callbackState.finish(with: .failure(error)) }

    /// Completes the operation, or fails it if `error` is not `nil`.
    public func callAsFunction(_ error: (any Error)? = nil) where Success == Void {
        callbackState.finish(with: error.map(Result.failure) ?? .success(()))
    }

    /// Registers `handler` to stop the work on cancellation. If the operation is already cancelled, it is called
    /// immediately.
    public func onCancel(_ handler: @escaping @Sendable () -> Void) { callbackState.onCancel(handler) }
}

/// The state that a ``CallbackOperation`` shares with its ``OperationContinuation``.
final class CallbackState<Success: Sendable>: Sendable {
    /// The fields that the lock guards.
    private struct State {
        var continuation: CheckedContinuation<Success, any Error>?
        var resourceGuard: CallbackResourceGuard?
        var isCancelled: Bool = false
        var cancellationHandlers: [@Sendable () -> Void] = []
    }

    private let state: Locked<State>

    init(resourceGuard: CallbackResourceGuard?) { state = Locked(State(resourceGuard: resourceGuard)) }

    /// Stores `continuation` and returns `true`, or resumes it and returns `false` if the operation is already
    /// cancelled.
    func begin(_ continuation: CheckedContinuation<Success, any Error>) -> Bool {
        let isCancelled = state.withLock { state in
            state.continuation = continuation
            return state.isCancelled
        }
        if isCancelled { finish(with: .failure(CancellationError())) }
        return !isCancelled
    }

    /// Releases the resource guard, then resumes the continuation with `result` unless it has already been resumed.
    func finish(with result: @autoclosure () -> Result<Success, any Error>) {
        var previousState = state.withLock { state in
            defer { state = State(isCancelled: state.isCancelled) }
            return state
        }
        previousState.resourceGuard = nil
        previousState.continuation?.resume(with: result())
    }

    /// Calls the cancellation handlers and resumes the continuation. The resource guard is retained until
    /// `finish(with:)`.
    func cancel() {
        let (continuation, handlers) = state.withLock { state in
            state.isCancelled = true
            defer { state.cancellationHandlers = [] }
            return (state.continuation.take(), state.cancellationHandlers)
        }
        for handler in handlers { handler() }
        continuation?.resume(throwing: CancellationError())
    }

    func onCancel(_ handler: @escaping @Sendable () -> Void) {
        let isCancelled = state.withLock { state in
            if state.continuation != nil { state.cancellationHandlers.append(handler) }
            return state.isCancelled
        }
        if isCancelled { handler() }
    }
}
