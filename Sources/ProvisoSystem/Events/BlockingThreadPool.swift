import Glibc
import Proviso

/// Runs a blocking `call`, such as a name lookup, on a thread pool and returns its result.
///
/// On cancellation it throws `CancellationError` immediately, and `call` runs to completion in the background.
@_spi(Providers) public func withoutBlocking<Success: Sendable>(
    _ call: @escaping @Sendable () throws -> Success
) async throws -> Success {
    let result = Promise<Result<Success, any Error>>()
    try BlockingThreadPool.shared.run { result.fulfill(Result(catching: call)) }
    return try await result.valueUnlessCancelled.get()
}

/// A pool of threads for blocking calls. They start on demand and exit when the queue is empty.
private final class BlockingThreadPool: Sendable {
    private struct State: ~Copyable {
        var calls: RingBuffer<@Sendable () -> Void> = RingBuffer()
        var threadCount: Int = 0
    }

    static let shared: BlockingThreadPool = BlockingThreadPool()
    private static let maxThreadCount: Int = 64

    private let state: Locked<State> = Locked(State())

    func run(_ call: @escaping @Sendable () -> Void) throws(SystemError) {
        try state.withLock { state throws(SystemError) in
            if state.threadCount < Self.maxThreadCount {
                try startThread { while let call = self.dequeueCall() { call() } }
                state.threadCount += 1
            }
            state.calls.append(call)
        }
    }

    /// Returns the next call, or `nil` after counting the calling thread as exited.
    private func dequeueCall() -> (@Sendable () -> Void)? {
        state.withLock { state in
            if state.calls.isEmpty { state.threadCount -= 1 }
            return state.calls.popFirst()
        }
    }
}

/// Runs `body` on a new detached thread that has every signal blocked.
package func startThread(_ body: @escaping @Sendable () -> Void) throws(SystemError) {
    final class Body {
        let run: () -> Void

        init(_ run: @escaping () -> Void) { self.run = run }
    }
    var allSignals = sigset_t()
    var previousMask = sigset_t()
    var thread = pthread_t()
    sigfillset(&allSignals)
    pthread_sigmask(SIG_SETMASK, &allSignals, &previousMask)
    defer { pthread_sigmask(SIG_SETMASK, &previousMask, nil) }
    let context = Unmanaged.passRetained(Body(body))
    let start: @convention(c) (UnsafeMutableRawPointer?) -> UnsafeMutableRawPointer? = { context in
        if let context { Unmanaged<Body>.fromOpaque(context).takeRetainedValue().run() }
        return nil
    }
    let code = pthread_create(&thread, nil, start, context.toOpaque())
    guard code == 0 else {
        context.release()
        throw SystemError("start a thread", code: code)
    }
    pthread_detach(thread)
}
