import CProviso
import Glibc
import Proviso

/// A single-threaded `epoll` event loop for descriptors and timers.
///
/// It replaces Dispatch sources, because on Linux Dispatch wakes up once a second for the lifetime of the process.
package final class EventLoop: Sendable {
    /// The registration of one descriptor with the event loop.
    package struct Watch: Sendable {
        fileprivate let descriptor: Int32
        fileprivate let token: UInt64

        /// Replaces the `epoll` event mask. An `epoll_ctl` error is ignored.
        package func update(events: UInt32) { EventLoop.shared.updateEpoll(EPOLL_CTL_MOD, self, events) }

        /// Unregisters the descriptor. Call this before closing it.
        package func cancel() {
            let handler = EventLoop.shared.state.withLock { $0.handlers.removeValue(forKey: token) }
            if handler != nil { EventLoop.shared.updateEpoll(EPOLL_CTL_DEL, self, 0) }
        }
    }

    private struct State: ~Copyable {
        var handlers: [UInt64: @Sendable (UInt32) -> Void] = [:]
        var lastToken: UInt64 = 0
        var isRunning: Bool = false
        /// The addresses of the pending Swift concurrency jobs, if the loop is the global executor.
        var jobs: RingBuffer<UInt> = RingBuffer()
        /// Whether the loop is blocked in `epoll_wait`, and no wakeup has been sent.
        var needsWakeup: Bool = false
    }

    package static let shared: EventLoop = EventLoop()

    /// The maximum time spent running jobs between two `epoll_wait` calls, so that jobs cannot starve I/O.
    private static let maxBatchDuration: Duration = .microseconds(50)

    private let epollFD: Int32 = epoll_create1(Int32(EPOLL_CLOEXEC))
    /// Interrupts `epoll_wait` when another thread enqueues a job.
    private let wakeupEventFD: Int32 = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))
    /// The `errno` after the two descriptors above were created. It is meaningful only if one of them is negative.
    private let creationErrno: Int32 = errno
    private let state: Locked<State> = Locked(State())

    private init() {
        let wakeup = Watch(descriptor: wakeupEventFD, token: 0)
        updateEpoll(EPOLL_CTL_ADD, wakeup, EPOLLIN.rawValue | EPOLLET.rawValue)
    }

    /// Registers `descriptor` for the `epoll` mask `events`, and starts the loop's thread if necessary.
    ///
    /// `handler` is called on that thread with the events that occurred, and must not block.
    package func watch(
        _ descriptor: Int32, for events: UInt32, handler: @escaping @Sendable (UInt32) -> Void
    ) throws(SystemError) -> Watch {
        guard epollFD >= 0, wakeupEventFD >= 0 else {
            throw SystemError("create the event loop", code: creationErrno)
        }
        let watch = try state.withLock { state throws(SystemError) in
            if !state.isRunning { try startThread { self.run() } }
            state.isRunning = true
            state.lastToken += 1
            state.handlers[state.lastToken] = handler
            return Watch(descriptor: descriptor, token: state.lastToken)
        }
        do {
            try systemCall("add a descriptor to epoll") { updateEpoll(EPOLL_CTL_ADD, watch, events) }
        } catch {
            _ = state.withLock { $0.handlers.removeValue(forKey: watch.token) }
            throw error
        }
        return watch
    }

    /// Installs the loop as the global executor, and runs `main` and every other task on the calling thread.
    ///
    /// The process then starts no threads implicitly, and has no wakeups while idle. Only an executable may call this,
    /// not a library.
    package func runProgram(_ main: @escaping @Sendable () async -> Never) -> Never {
        state.withLock { $0.isRunning = true }
        proviso_install_executor_hook { EventLoop.shared.enqueue($0) }
        Task.detached { await main() }
        run()
    }

    private func enqueue(_ job: UnsafeMutableRawPointer) {
        let needsWakeup = state.withLock { state in
            state.jobs.append(UInt(bitPattern: job))
            defer { state.needsWakeup = false }
            return state.needsWakeup
        }
        if needsWakeup { eventfd_write(wakeupEventFD, 1) }
    }

    private func run() -> Never {
        var events = [epoll_event](repeating: epoll_event(), count: 64)
        while true {
            let deadline = Timers.now + Self.maxBatchDuration
            while Timers.now < deadline, let address = state.withLock({ $0.jobs.popFirst() }) {
                guard let job = UnsafeMutableRawPointer(bitPattern: address) else { break }
                proviso_run_job(job)
            }
            let shouldBlock = state.withLock { state in
                state.needsWakeup = state.jobs.isEmpty
                return state.needsWakeup
            }
            let count = epoll_wait(epollFD, &events, Int32(events.count), shouldBlock ? -1 : 0)
            state.withLock { $0.needsWakeup = false }
            for event in events.prefix(max(0, Int(count))) {
                state.withLock { $0.handlers[event.data.u64] }?(event.events)
            }
        }
    }

    @discardableResult
    private func updateEpoll(_ operation: Int32, _ watch: Watch, _ events: UInt32) -> Int32 {
        var event = epoll_event(events: events, data: epoll_data_t(u64: watch.token))
        return epoll_ctl(epollFD, operation, watch.descriptor, &event)
    }
}
