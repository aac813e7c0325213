/// A single-assignment value that any number of tasks can await.
package final class Promise<Value: Sendable>: Sendable {
    private struct State {
        var value: Value?
        var waiters: [Int: CheckedContinuation<Void, Never>] = [:]
        var lastToken: Int = 0
    }

    private let state: Locked<State> = Locked(State())

    package init() {}

    /// The value, or `nil` if the promise is not fulfilled yet.
    package var current: Value? { state.withLock { $0.value } }

    /// Stores `value` and resumes all waiters. Calls after the first have no effect.
    package func fulfill(_ value: Value) {
        let waiters: [Int: CheckedContinuation<Void, Never>] = state.withLock { state in
            guard state.value == nil else { return [:] }
            state.value = value
            defer { state.waiters = [:] }
            return state.waiters
        }
        for waiter in waiters.values { waiter.resume() }
    }

    /// Waits for the value, even in a cancelled task.
    package var value: Value {
        get async {
            while true {
                if let value = await waitForValue(token: makeToken(), isCancellable: false) { return value }
            }
        }
    }

    /// Waits for the value, or throws `CancellationError` if the task is cancelled first.
    package var valueUnlessCancelled: Value {
        get async throws {
            let token = makeToken()
            let value = await withTaskCancellationHandler {
                await waitForValue(token: token, isCancellable: true)
            } onCancel: {
                state.withLock { $0.waiters.removeValue(forKey: token) }?.resume()
            }
            guard let value else { throw CancellationError() }
            return value
        }
    }

    private func makeToken() -> Int {
        state.withLock { state in
            state.lastToken += 1
            return state.lastToken
        }
    }

    private func waitForValue(token: Int, isCancellable: Bool) async -> Value? {
        await withCheckedContinuation { (continuation: CheckedContinuation<Void, Never>) in
            let isWaiting = state.withLock { state in
                if state.value != nil || (isCancellable && Task.isCancelled) { return false }
                state.waiters[token] = continuation
                return true
            }
            if !isWaiting { continuation.resume() }
        }
        // Read under the lock: Thread Sanitizer misses the ordering if a continuation resumes before its task suspends.
        return current
    }
}
