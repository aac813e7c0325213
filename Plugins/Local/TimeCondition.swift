import FoundationEssentials
import Proviso
@_spi(Providers) import ProvisoSystem

/// Holds while local time is inside a window.
public struct TimeCondition: OperationCondition, Hashable {
    private let window: TimeWindow

    /// Requires local time to be inside `window`.
    public init(_ window: TimeWindow) { self.window = window }

    /// "time:" and the window.
    public var name: String { "time:\(window)" }

    /// Reads the clock.
    public func evaluate(_ context: ConditionContext) -> Verdict {
        window.contains(Date())
            ? .satisfied("the time is inside the window") : .unmet("the time is outside the window")
    }

    /// Signals at each start and end of the window, and when the system clock or the time zone is set.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        let zoneChanges = try await FileEvents.changes(of: "/etc/localtime")
        return try WallClock.alarms(resetBy: zoneChanges) { window.nextBoundary(after: Date()) }
    }
}

@_spi(Providers)
extension TimeCondition: PeriodicCondition {
    /// Returns whether `date` is inside the window.
    public func holds(at date: Date) -> Bool { window.contains(date) }

    /// Returns the next start or end of the window.
    public func nextTransition(after date: Date) -> Date? { window.nextBoundary(after: date) }
}
