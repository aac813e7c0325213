import Glibc

/// A value guarded by a non-recursive `pthread_mutex_t`.
///
/// It replaces `Synchronization.Mutex`, for which Thread Sanitizer reports false races. `@unchecked Sendable`: the
/// compiler cannot verify that the C mutex guards `value`.
package final class Locked<Value: ~Copyable>: @unchecked Sendable {
    private let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
    // Skipping the exclusivity check in release builds saves over 10% per operation.
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    private var value: Value

    package init(_ value: consuming Value) {
        self.value = value
        pthread_mutex_init(mutex, nil)
    }

    deinit {
        pthread_mutex_destroy(mutex)
        mutex.deallocate()
    }

    @inline(__always)
    package func withLock<Result, Failure: Error>(
        _ body: (inout Value) throws(Failure) -> Result
    ) throws(Failure) -> Result {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        return try body(&value)
    }

    /// Like `withLock(_:)`, but with backoff, for a lock that several threads acquire millions of times per second.
    ///
    /// At that rate, handing over the lock costs more than the critical section. A thread that finds it locked
    /// therefore sleeps for about 60 microseconds, during which the owner can reacquire it about 100 times with a warm
    /// cache and no futex wake-up. That saves 35 to 50% per short operation.
    @inline(__always)
    func withBackoffLock<Result>(_ body: (inout Value) -> Result) -> Result {
        if pthread_mutex_trylock(mutex) != 0 { lockWithBackoff() }
        defer { pthread_mutex_unlock(mutex) }
        return body(&value)
    }

    /// Retries four times, then blocks. The kernel's default timer slack extends `usleep(1)` to about 60 microseconds.
    private func lockWithBackoff() {
        for _ in 0..<4 {
            usleep(1)
            if pthread_mutex_trylock(mutex) == 0 { return }
        }
        pthread_mutex_lock(mutex)
    }
}

extension Locked {
    /// A copy of the value, read under the lock.
    package var current: Value { withLock { $0 } }
}
