@_spi(Providers) import Proviso
import ProvisoDBus

/// Holds when the user's graphical session is idle. It is unknown on a desktop that does not set logind's `IdleHint`.
///
/// For root, it evaluates the active session of seat0, and holds if there is none.
public struct IdleCondition: OperationCondition, Hashable {
    /// The poll interval for a text console, for which logind emits no `IdleHint` changes.
    private static let consolePollInterval: Duration = .seconds(60)

    private let minimum: Duration
    private let logind: Logind

    /// Requires the session to have been marked idle for at least `minimum`.
    public init(for minimum: Duration = .zero, bus: Bus = .system) {
        self.minimum = minimum
        logind = Logind(bus: bus)
    }

    /// "idle" and any duration.
    public var name: String { minimum > .zero ? "idle:\(minimum.text)" : "idle" }

    /// Reads the session's `IdleHint` and `IdleSinceHintMonotonic`.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        guard let session = try await logind.findSession(for: context.subject.uid) else { return .noSeatUser }
        guard let idleTime = session.idleTime else {
            if session.isGraphical, !session.hasBeenIdle,
                try await !SessionProcessDetector(of: session.uid, clock: context.clock).setsIdleHint
            {
                return .unknown(
                    "this desktop has never told logind that it is idle; run 'swayidle idlehint 300' on Wayland, "
                        + "or xss-lock on X11")
            }
            return .unmet("the session is in use")
        }
        return idleTime >= minimum
            ? .satisfied("the session is idle")
            : .unmet("the session has been idle for less than \(minimum.text)")
    }

    /// Signals when `IdleHint` changes, and when the idle time reaches the minimum.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await logind.subscribeToChanges().withRestartingTimer {
            try await signalAtIdleThreshold(context, $0)
        }
    }

    /// Calls `signal` when a graphical session's idle time reaches `minimum`, or periodically for a text console.
    private func signalAtIdleThreshold(_ context: ConditionContext, _ signal: () -> Void) async throws {
        while let session = try await logind.findSession(for: context.subject.uid) {
            guard session.isGraphical else {
                try await context.clock.sleep(for: Self.consolePollInterval)
                signal()
                continue
            }
            guard let idleTime = session.idleTime else { return }
            guard idleTime < minimum else { return signal() }
            try await context.clock.sleep(for: minimum - idleTime)
        }
    }
}

/// Holds when the user's screen is locked.
///
/// For root, it evaluates the active session of seat0, and holds if there is none.
public struct ScreenLockedCondition: OperationCondition, Hashable {
    /// The poll interval for a desktop that does not set `LockedHint`.
    private static let lockerPollInterval: Duration = .seconds(5)

    /// "screen-locked".
    public let name: String = "screen-locked"
    private let logind: Logind

    /// Creates a condition that queries logind on `bus`.
    public init(bus: Bus = .system) { logind = Logind(bus: bus) }

    /// Reads the session's `LockedHint`. If that is false, it checks for a screen locker that does not set the hint.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        guard let session = try await logind.findSession(for: context.subject.uid) else { return .noSeatUser }
        var isLocked = session.isLocked
        if !isLocked, session.isGraphical {
            let detector = try await SessionProcessDetector(of: session.uid, clock: context.clock)
            isLocked = try await detector.isScreenLocked()
            guard !isLocked || !session.hasMultipleUnlockedSessions else {
                return .unknown(
                    "cannot determine in which of your sessions the screen locker runs; run xss-lock")
            }
        }
        return isLocked ? .satisfied("the screen is locked") : .unmet("the screen is not locked")
    }

    /// Signals when `LockedHint` changes, and every 5 seconds on a desktop that does not set it.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await logind.subscribeToChanges().withRestartingTimer { signal in
            while let session = try await logind.findSession(for: context.subject.uid), session.isGraphical,
                try await !SessionProcessDetector(of: session.uid, clock: context.clock).setsLockedHint
            {
                try await context.clock.sleep(for: Self.lockerPollInterval)
                signal()
            }
        }
    }
}

extension Verdict {
    fileprivate static let noSeatUser: Verdict = .satisfied("nobody is logged in at the machine")
}
