/// A type-erased Swift `Clock`, used by a queue and by its operations, conditions and observers.
///
/// Durations are clamped to the range from zero to 100 years.
public final class OperationClock: Sendable {
    /// A wrapper of `ContinuousClock`, which advances during system suspend.
    public static let continuous: OperationClock = OperationClock(ContinuousClock())

    private static let maxDelay: Duration = .seconds(100 * 365 * 86_400)

    private let readTime: @Sendable () -> Duration
    private let sleepUntil: @Sendable (Duration) async throws -> Void
    /// `nil` for a custom clock, which receives every sleep call directly, so that a test can observe them.
    private let timerQueue: TimerQueue?
    private let awakeClock: OperationClock?

    /// Wraps `clock`.
    public convenience init(_ clock: some Clock<Duration>) { self.init(clock, awake: nil) }

    /// Wraps `clock`, which advances during system suspend, and pairs it with `awake`, which does not.
    package init(_ clock: some Clock<Duration>, awake: OperationClock?) {
        awakeClock = awake
        let origin = clock.now
        readTime = { origin.duration(to: clock.now) }
        sleepUntil = { try await clock.sleep(until: origin.advanced(by: $0), tolerance: nil) }
        timerQueue =
            clock is ContinuousClock || clock is SuspendingClock
            ? TimerQueue(readTime: readTime, sleepUntil: sleepUntil) : nil
    }

    /// The time elapsed since this instance was created.
    public var now: Duration { readTime() }

    /// The clock for timeouts: the paired clock that stops during system suspend, or `self` if there is none.
    package var awake: OperationClock { awakeClock ?? self }

    /// The total time spent in system suspend, plus a constant offset.
    package var suspendedTime: Duration { now - awake.now }

    /// Suspends the calling task for `duration`. Throws `CancellationError` if the task is cancelled.
    public func sleep(for duration: Duration) async throws { try await sleep(until: time(after: duration)) }

    /// Runs `body` with a timeout, and returns its result.
    ///
    /// - Throws: The error of `body`, or ``TimeoutError`` if `limit` expires first. In that case `body` is cancelled
    ///   and awaited.
    public func limit<Success: Sendable>(
        to limit: Duration, _ body: @escaping @Sendable () async throws -> Success
    ) async throws -> Success {
        let deadline = awake.time(after: limit)
        return try await withThrowingTaskGroup(of: Success.self) { group in
            defer { group.cancelAll() }
            group.addTask(operation: body)
            group.addTask {
                try await self.awake.sleep(until: deadline)
                throw TimeoutError(limit: limit)
            }
            guard let first = try await group.next() else { throw CancellationError() }
            return first
        }
    }

    /// Returns the deadline that is `duration`, after clamping, later than `now`.
    package func time(after duration: Duration) -> Duration { now + min(max(duration, .zero), Self.maxDelay) }

    package func sleep(until time: Duration) async throws {
        guard let timerQueue else { return try await sleepUntil(time) }
        try Task.checkCancellation()
        let expiration = Promise<Void>()
        let timer = timerQueue.schedule(at: time) { expiration.fulfill(()) }
        defer { timer.cancel() }
        try await expiration.valueUnlessCancelled
    }

    /// Calls `handler` at `time`. It must not block, because the clock's other timers run on the same task.
    @discardableResult
    func schedule(at time: Duration, _ handler: @escaping @Sendable () -> Void) -> TimerHandle {
        if let timerQueue { return timerQueue.schedule(at: time, handler) }
        let task = Task.detached { if (try? await self.sleepUntil(time)) != nil { handler() } }
        return TimerHandle(cancel: task.cancel)
    }
}
