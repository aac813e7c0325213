import Glibc
import Proviso

/// A bounded serial queue that runs blocking calls, such as writes, in order on a background thread.
package final class SerialBlockingQueue: Sendable {
    private struct State: ~Copyable {
        var calls: RingBuffer<@Sendable () -> Void> = RingBuffer()
        /// Non-`nil` while the worker thread runs, and fulfilled when the queue is empty.
        var drained: Promise<Void>?
    }

    /// A POSIX semaphore. It is `@unchecked Sendable` because `sem_t` is thread-safe.
    private final class Semaphore: @unchecked Sendable {
        private let value: UnsafeMutablePointer<sem_t> = .allocate(capacity: 1)

        init() { sem_init(value, 0, 0) }

        deinit { value.deallocate() }

        @Sendable func post() { sem_post(value) }

        func wait(timeout: Duration) {
            var now = timespec()
            clock_gettime(CLOCK_REALTIME, &now)
            var deadline = timespec(roundingDown: Duration(now) + timeout)
            sem_timedwait(value, &deadline)
        }
    }

    /// The maximum number of queued calls. Further calls are dropped.
    private static let capacity: Int = 1000

    private let state: Locked<State> = Locked(State())

    package init() {}

    /// Enqueues `call`. If the queue was idle, this blocks until it has drained, for at most `timeout`.
    ///
    /// If no thread can be started, the queued calls run on the calling thread.
    package func enqueue(timeout: Duration = .zero, _ call: @escaping @Sendable () -> Void) {
        let semaphore = Semaphore()
        let wasIdle = state.withLock { state in
            guard state.calls.count < Self.capacity else { return false }
            state.calls.append(call)
            defer { state.drained = state.drained ?? Promise() }
            return state.drained == nil
        }
        guard wasIdle else { return }
        do {
            try startThread {
                self.runCalls()
                semaphore.post()
            }
            semaphore.wait(timeout: timeout)
        } catch {
            runCalls()
        }
    }

    /// Waits until every queued call has completed, or throws `CancellationError`.
    package func drain() async throws { try await state.withLock({ $0.drained })?.valueUnlessCancelled }

    /// Blocks until every queued call has completed, for at most `timeout`. It opens no descriptor, so it also works at
    /// the descriptor limit.
    package func wait(timeout: Duration) {
        guard !isEmpty else { return }
        let semaphore = Semaphore()
        enqueue(semaphore.post)
        semaphore.wait(timeout: timeout)
    }

    package var isEmpty: Bool { state.withLock { $0.drained == nil } }

    private func runCalls() {
        while true {
            let (call, drained) = state.withLock { state in
                let call = state.calls.popFirst()
                return (call, call == nil ? state.drained.take() : nil)
            }
            guard let call else { return drained?.fulfill(()) ?? () }
            call()
        }
    }
}
