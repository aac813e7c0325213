/// A test clock that advances only through explicit calls.
public final class ManualClock: Clock {
    /// A time on a manual clock.
    public struct Instant: InstantProtocol {
        /// The time elapsed since the clock was created.
        public let offset: Duration

        /// The instant `duration` later.
        public func advanced(by duration: Duration) -> Instant { Instant(offset: offset + duration) }

        /// The time from this instant to `other`.
        public func duration(to other: Instant) -> Duration { other.offset - offset }

        /// Orders instants.
        public static func < (left: Instant, right: Instant) -> Bool { left.offset < right.offset }
    }

    private struct State: Sendable {
        var now: Instant = Instant(offset: .zero)
        var deadlines: [Instant] = []
    }

    private let state: Watched<State> = Watched(State())

    /// Creates a clock at offset zero.
    public init() {}

    /// The current time.
    public var now: Instant { state.value.now }

    /// Zero: the clock can advance by any duration.
    public var minimumResolution: Duration { .zero }

    /// Suspends until the clock has advanced to `deadline`. Throws if the task is cancelled.
    public func sleep(until deadline: Instant, tolerance: Duration? = nil) async throws {
        state.update { $0.deadlines.append(deadline) }
        defer {
            state.update { state in
                _ = state.deadlines.firstIndex(of: deadline).map { state.deadlines.remove(at: $0) }
            }
        }
        try await state.wait { $0.now >= deadline }
    }

    /// Advances the clock by `duration`, and resumes every task whose deadline has been reached.
    public func advance(by duration: Duration) { state.update { $0.now = $0.now.advanced(by: duration) } }

    /// Waits until a task is sleeping with a deadline exactly `duration` from now, then advances the clock by
    /// `duration`.
    public func advanceToSleeper(after duration: Duration) async throws {
        try await waitForSleeper(after: duration)
        advance(by: duration)
    }

    /// Waits until a task is sleeping with a deadline exactly `duration` from now.
    package func waitForSleeper(after duration: Duration) async throws {
        try await state.wait { $0.deadlines.contains($0.now.advanced(by: duration)) }
    }
}
