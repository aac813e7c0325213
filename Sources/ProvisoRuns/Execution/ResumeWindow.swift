import Proviso

/// The interval from logind's `PrepareForSleep` signal until 60 seconds after the system resumes.
///
/// The network is disconnected before a suspend and reconnects some time after the resume, so an unmet verdict in this
/// interval is probably transient.
package final class ResumeWindow: Sendable {
    private struct State {
        var isSuspending: Bool = false
        var resumeTime: Duration?
        /// The clock's suspended time when it was last read.
        var suspendedTime: Duration
    }

    /// How long the window stays open after a resume.
    package static let length: Duration = .seconds(60)
    /// The smallest increase of `suspendedTime` that counts as a suspend. It is the difference of two clocks that are
    /// not read atomically, so it jitters.
    private static let minimumSuspend: Duration = .milliseconds(500)

    private let clock: OperationClock
    private let state: Locked<State>

    /// Creates a closed window.
    package init(clock: OperationClock) {
        self.clock = clock
        state = Locked(State(suspendedTime: clock.suspendedTime))
    }

    /// The time of the last resume on `clock`, or the current time between `PrepareForSleep(true)` and the resume.
    ///
    /// Timers fire before logind signals the resume, so a suspend is also detected from `clock.suspendedTime`.
    package var lastResume: Duration? {
        state.withLock { state in
            let suspendedTime = clock.suspendedTime
            if suspendedTime - state.suspendedTime > Self.minimumSuspend {
                state.suspendedTime = suspendedTime
                state.resumeTime = clock.now
            }
            return state.isSuspending ? clock.now : state.resumeTime
        }
    }

    /// The minimum time until the window closes, or `nil` if it is closed.
    package var remainingTime: Duration? {
        lastResume.map { $0 + Self.length - clock.now }.flatMap { $0 > .zero ? $0 : nil }
    }

    /// Handles logind's `PrepareForSleep` signal, whose argument is `isSuspending`.
    @Sendable package func handleSleepSignal(isSuspending: Bool) {
        state.withLock { state in
            state.isSuspending = isSuspending
            guard !isSuspending else { return }
            state.resumeTime = clock.now
            state.suspendedTime = clock.suspendedTime
        }
    }

    /// Returns once the window is closed, or throws `CancellationError`.
    func waitUntilClosed() async throws {
        while let time = remainingTime { try await clock.sleep(for: time) }
    }
}
