import Glibc

/// A condition, such as a lock, whose claim is granted to competing operations in FIFO order.
package protocol ContendedCondition: OperationCondition {
    /// Joins the wait queue at the position `ticket`. The entry is removed when the returned object is deallocated.
    func joinWaitQueue(with ticket: WaitTicket) -> (any AnyObject & Sendable)?

    /// Returns the generation counters, which each acquisition increments, or `nil` if the claim is currently held.
    func generationsIfFree() -> [Int]?

    /// Returns whether the caller, which holds the claim, is the only one to have acquired it since it read
    /// `generations`.
    func wasAcquiredOnce(since generations: [Int]) -> Bool
}

/// A position in a wait queue, ordered by enqueue time.
///
/// An operation uses the same ticket in every queue, so that two operations cannot deadlock by waiting for each other.
package struct WaitTicket: Sendable {
    private static let pidBits: Int = 22
    private static let lastTimestamp: Locked<Int> = Locked(0)

    /// A 62-bit value: `CLOCK_BOOTTIME` in milliseconds, followed by the PID in the low 22 bits.
    package let number: Int

    package init(number: Int) { self.number = number }

    /// Creates a ticket whose `number` is greater than that of every earlier ticket of this process.
    init() {
        var time = timespec()
        clock_gettime(CLOCK_BOOTTIME, &time)
        let timestamp = Self.lastTimestamp.withLock { last in
            last = max(last + 1, time.tv_sec * 1000 + time.tv_nsec / 1_000_000)
            return last
        }
        number = timestamp << Self.pidBits | Int(getpid())
    }

    /// The PID of the waiting process.
    package var pid: Int32 { Int32(number & (1 << Self.pidBits - 1)) }
}
