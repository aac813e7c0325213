/// A handle for cancelling a scheduled timer. Releasing it does not cancel the timer.
struct TimerHandle: Sendable {
    let cancel: @Sendable () -> Void
}

/// The timers of one real clock, ordered by deadline, with a task that sleeps until the earliest.
///
/// The Swift runtime retains a cancelled sleep until its deadline, so this never cancels one. A cancelled timer is
/// removed from the queue at once, and causes at most one spurious wake-up.
final class TimerQueue: Sendable {
    /// One timer. `@unchecked Sendable`: the lock of `state` guards it.
    private final class Entry: PriorityQueueElement, @unchecked Sendable {
        var position: Int = 0
        /// `nil` once the timer has expired or been cancelled.
        var handler: (@Sendable () -> Void)?
    }

    private struct State: ~Copyable {
        var entries: IndexedPriorityQueue<Entry> = IndexedPriorityQueue()
        /// The deadlines of the sleeping tasks in nanoseconds, in descending order.
        var wakeUpTimes: [Int] = []

        /// If no task wakes by the earliest deadline, records and returns it. The caller must then sleep until it.
        mutating func reserveWakeUp() -> Int? {
            guard entries.firstRank < wakeUpTimes.last ?? .max else { return nil }
            wakeUpTimes.append(entries.firstRank)
            return entries.firstRank
        }
    }

    private let readTime: @Sendable () -> Duration
    private let sleepUntil: @Sendable (Duration) async throws -> Void
    private let state: Locked<State> = Locked(State())

    init(
        readTime: @escaping @Sendable () -> Duration,
        sleepUntil: @escaping @Sendable (Duration) async throws -> Void
    ) {
        self.readTime = readTime
        self.sleepUntil = sleepUntil
    }

    func schedule(at time: Duration, _ handler: @escaping @Sendable () -> Void) -> TimerHandle {
        let entry = Entry()
        entry.handler = handler
        let wakeUp = state.withLock { state in
            state.entries.insert(entry, rank: time.nanoseconds)
            return state.reserveWakeUp()
        }
        if let wakeUp { Task.detached { await self.runTimers(startingAt: wakeUp) } }
        return TimerHandle { self.cancel(entry) }
    }

    private func cancel(_ entry: Entry) {
        _ = state.withLock { state in
            if entry.handler != nil { state.entries.remove(entry) }
            return entry.handler.take()
        }
    }

    /// Sleeps and calls the expired handlers in a loop, until no timer remains or another task covers the earliest.
    private func runTimers(startingAt firstWakeUp: Int) async {
        var next: Int? = firstWakeUp
        while let time = next {
            try? await sleepUntil(.nanoseconds(time))
            let now = readTime().nanoseconds
            var expiredHandlers: [@Sendable () -> Void] = []
            next = state.withLock { state in
                state.wakeUpTimes.removeAll { $0 == time }
                while state.entries.firstRank <= now, let handler = state.entries.popFirst()?.handler.take() {
                    expiredHandlers.append(handler)
                }
                return state.reserveWakeUp()
            }
            for handler in expiredHandlers { handler() }
        }
    }
}

extension Duration {
    /// The duration in nanoseconds, clamped below `Int.max`, which is the `firstRank` of an empty queue.
    fileprivate var nanoseconds: Int { min(Int(clamping: attoseconds / 1_000_000_000), .max - 1) }
}
