import CProviso
import Glibc
import Proviso

/// Every timer of the process that uses one kernel clock, multiplexed on one `timerfd`.
package final class Timers: Sendable {
    /// Identifies a scheduled timer. Tokens are ordered by deadline, and then by creation.
    package struct Token: Comparable, Sendable {
        fileprivate let time: Duration
        fileprivate let id: Int

        package static func < (left: Token, right: Token) -> Bool {
            (left.time, left.id) < (right.time, right.id)
        }
    }

    private struct State {
        /// Sorted by token.
        var timers: [(token: Token, handler: @Sendable () -> Void)] = []
        var lastID: Int = 0
        var descriptor: FileDescriptor?

        /// Returns the index of the first timer that is not less than `token`, by binary search.
        func index(of token: Token) -> Int {
            var range = timers.indices
            while !range.isEmpty {
                let middle = range.lowerBound + range.count / 2
                range =
                    timers[middle].token < token ? middle + 1..<range.upperBound : range.lowerBound..<middle
            }
            return range.lowerBound
        }

        /// Sets the `timerfd` to the earliest deadline, or disarms it if there is none.
        func arm() {
            let time = timers.first.map { max($0.token.time, .nanoseconds(1)) } ?? .zero
            var setting = itimerspec(it_interval: timespec(), it_value: timespec(roundingDown: time))
            timerfd_settime(descriptor?.rawValue ?? -1, Int32(TFD_TIMER_ABSTIME), &setting, nil)
        }
    }

    /// The timers on `CLOCK_BOOTTIME`, which includes time spent suspended.
    package static let shared: Timers = Timers(clockID: CLOCK_BOOTTIME)
    /// The timers on `CLOCK_MONOTONIC`, which excludes time spent suspended.
    package static let monotonic: Timers = Timers(clockID: CLOCK_MONOTONIC)

    private let clockID: clockid_t
    private let state: Locked<State> = Locked(State())

    private init(clockID: clockid_t) { self.clockID = clockID }

    /// The time since boot, including time spent suspended.
    package static var now: Duration { shared.now }

    /// The current time of this clock.
    package var now: Duration {
        var time = timespec()
        clock_gettime(clockID, &time)
        return Duration(time)
    }

    /// Schedules `handler` to run on the event loop at the absolute `time`, and returns a token for ``cancel(_:)``.
    package func schedule(at time: Duration, _ handler: @escaping @Sendable () -> Void) throws(SystemError)
        -> Token
    {
        try state.withLock { state throws(SystemError) in
            if state.descriptor == nil {
                let timer = try FileDescriptor("create a timerfd") {
                    timerfd_create(clockID, Int32(TFD_CLOEXEC))
                }
                _ = try EventLoop.shared.watch(timer.rawValue, for: EPOLLIN.rawValue) { _ in
                    self.fireDueTimers()
                }
                state.descriptor = timer
            }
            state.lastID += 1
            let token = Token(time: min(time, .seconds(Int32.max) * 4), id: state.lastID)
            let index = state.index(of: token)
            state.timers.insert((token, handler), at: index)
            if index == 0 { state.arm() }
            return token
        }
    }

    package func cancel(_ token: Token) {
        _ = state.withLock { state -> (@Sendable () -> Void)? in
            let index = state.index(of: token)
            guard index < state.timers.count, state.timers[index].token == token else { return nil }
            defer { if index == 0 { state.arm() } }
            return state.timers.remove(at: index).handler
        }
    }

    private func fireDueTimers() {
        let dueHandlers = state.withLock { state in
            let count = state.index(of: Token(time: now, id: .max))
            defer {
                state.timers.removeFirst(count)
                state.arm()
            }
            return state.timers.prefix(count).map(\.handler)
        }
        for handler in dueHandlers { handler() }
    }
}

extension timespec {
    init(roundingDown time: Duration) {
        let (seconds, attoseconds) = time.components
        self.init(tv_sec: Int(seconds), tv_nsec: Int(attoseconds / 1_000_000_000))
    }
}
