import Proviso

extension OperationClock {
    /// The `CLOCK_BOOTTIME` clock, which includes time spent suspended. It needs no Dispatch thread.
    ///
    /// Its ``OperationClock/limit(to:_:)`` uses `CLOCK_MONOTONIC`, which excludes that time.
    public static let system: OperationClock = OperationClock(
        KernelClock(timers: .shared), awake: OperationClock(KernelClock(timers: .monotonic)))
}

/// Adapts ``Timers`` to the `Clock` protocol.
private struct KernelClock: Clock {
    struct Instant: InstantProtocol {
        let sinceBoot: Duration

        func advanced(by duration: Duration) -> Instant { Instant(sinceBoot: sinceBoot + duration) }

        func duration(to other: Instant) -> Duration { other.sinceBoot - sinceBoot }

        static func < (left: Instant, right: Instant) -> Bool { left.sinceBoot < right.sinceBoot }
    }

    let timers: Timers

    var now: Instant { Instant(sinceBoot: timers.now) }
    var minimumResolution: Duration { .nanoseconds(1) }

    func sleep(until deadline: Instant, tolerance: Duration?) async throws {
        let expiration = Promise<Void>()
        let token = try timers.schedule(at: deadline.sinceBoot) { expiration.fulfill(()) }
        defer { timers.cancel(token) }
        try await expiration.valueUnlessCancelled
    }
}
