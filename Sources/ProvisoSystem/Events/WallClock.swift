import CProviso
import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso

/// Timers on `CLOCK_REALTIME`, which can jump when the system time is set.
@_spi(Providers) public enum WallClock {
    /// Returns a stream that yields at each date that `next` returns, when the clock is set, and when `resets` yields.
    ///
    /// `next` is called again for each element, and must not block. A date that passes during suspend yields on resume.
    public static func alarms(resetBy resets: AsyncStream<Void>, next: @escaping @Sendable () -> Date?)
        throws(SystemError) -> AsyncStream<Void>
    {
        let timer = try makeTimer()
        arm(timer, at: next())
        return try makeAlarms(from: timer, resetBy: resets, next: next)
    }

    /// Like ``alarms(resetBy:next:)``, for a `next` that performs I/O. The stream finishes if a later call of it
    /// throws.
    public static func alarms(
        resetBy resets: AsyncStream<Void>, awaitingNext next: @escaping @Sendable () async throws -> Date?
    ) async throws -> AsyncStream<Void> {
        let timer = try makeTimer()
        arm(timer, at: try await next())
        return try makeAlarms(from: timer, resetBy: resets, next: next)
    }

    private static func makeTimer() throws(SystemError) -> FileDescriptor {
        try FileDescriptor("create a timerfd") {
            timerfd_create(CLOCK_REALTIME, Int32(TFD_CLOEXEC | TFD_NONBLOCK))
        }
    }

    private static func makeAlarms(
        from timer: FileDescriptor, resetBy resets: AsyncStream<Void>,
        next: @escaping @Sendable () async throws -> Date?
    ) throws(SystemError) -> AsyncStream<Void> {
        let events = AsyncStream<Void>.merging([try timer.events(.readable), resets])
        return .signalling { signal in
            for await _ in events {
                _ = try? timer.readAvailable()
                arm(timer, at: try await next())
                signal()
            }
        }
    }

    private static func arm(_ timer: FileDescriptor, at date: Date?) {
        let seconds = min(max(1, (date ?? .distantFuture).timeIntervalSince1970), 9e9).rounded(.up)
        var setting = itimerspec(
            it_interval: timespec(), it_value: timespec(tv_sec: Int(seconds), tv_nsec: 0))
        timerfd_settime(timer.rawValue, Int32(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET), &setting, nil)
    }
}
