import Proviso

/// A thread-safe value whose changes a test can await instead of sleeping.
public final class Watched<Value: Sendable>: Sendable {
    private struct State {
        var value: Value
        var waiters: [ObjectIdentifier: (isMet: @Sendable (Value) -> Bool, promise: Promise<Value>)] = [:]
    }

    private let state: Locked<State>

    /// Creates an instance with the initial `value`.
    public init(_ value: Value) { state = Locked(State(value: value)) }

    /// The current value.
    public var value: Value { state.withLock { $0.value } }

    /// Applies `change` atomically, resumes the waiters whose predicate is now true, and returns the result of
    /// `change`.
    @discardableResult
    public func update<Result>(_ change: (inout Value) -> Result) -> Result {
        let (result, value, readyPromises) = state.withLock { state in
            let result = change(&state.value)
            let readyPromises = state.waiters.values.filter { $0.isMet(state.value) }.map(\.promise)
            return (result, readyPromises.isEmpty ? nil : Optional(state.value), readyPromises)
        }
        if let value { for promise in readyPromises { promise.fulfill(value) } }
        return result
    }

    /// Waits until the value meets `predicate`, and returns that value. Throws if the task is cancelled.
    @discardableResult
    public func wait(until predicate: @escaping @Sendable (Value) -> Bool) async throws -> Value {
        let promise = Promise<Value>()
        state.withLock { $0.waiters[ObjectIdentifier(promise)] = (predicate, promise) }
        defer { state.withLock { $0.waiters[ObjectIdentifier(promise)] = nil } }
        update { _ in }
        return try await promise.valueUnlessCancelled
    }
}

/// A one-shot latch that suspends tasks until a test opens it.
public struct Latch: Sendable {
    private let opened: Promise<Void> = Promise()

    /// Creates a closed latch.
    public init() {}

    /// Opens the latch permanently, and resumes all waiting tasks.
    public func open() { opened.fulfill(()) }

    /// Waits for the latch to open, or throws if the task is cancelled.
    public func wait() async throws { try await opened.valueUnlessCancelled }

    /// Waits for the latch to open even if the task is cancelled, to simulate work that ignores cancellation.
    public func waitIgnoringCancellation() async { await opened.value }
}
