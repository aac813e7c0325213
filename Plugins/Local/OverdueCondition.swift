import FoundationEssentials
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

/// Holds when no run with a given name has succeeded within a given duration, or none ever has.
///
/// The duration is measured from the start of the last success, and is shortened by 5%, up to 70 minutes, so that a
/// timer with the same period never skips a run. A success with a future timestamp is ignored.
public struct OverdueCondition: OperationCondition, Hashable {
    /// The upper bound of the early margin. It exceeds the hour that a daylight saving transition removes from a day.
    private static let maxEarlyMargin: Duration = .seconds(70 * 60)

    private let runName: ResourceName
    private let age: Duration
    private let store: RunStore
    private let isOwnRun: Bool

    /// Requires the last success of the run called `name` to have started at least `age` ago.
    ///
    /// Pass `true` for `isOwnRun` if the condition gates a run of the same name. A recent success then gives a
    /// redundant verdict instead of an unmet one.
    public init(_ name: String, by age: Duration, store: RunStore? = nil, isOwnRun: Bool = true) throws {
        runName = try ResourceName(name)
        self.age = age
        self.store = try store ?? RunStore()
        self.isOwnRun = isOwnRun
    }

    /// "overdue:" and the duration.
    public var name: String { "overdue:\(age.text)" }

    /// Reads the run's records.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let period = try await store.accessWithoutBlocking(clock: context.clock, readValidityPeriod)
        guard let period else { return .satisfied("\(runName) has never succeeded") }
        let now = Date()
        if now < period.lowerBound {
            return .satisfied("the last success of \(runName) is dated in the future")
        }
        if now >= period.upperBound { return .satisfied("\(runName) has not succeeded for \(age.text)") }
        let reason = "\(runName) succeeded within the last \(age.text)"
        return isOwnRun ? .redundant(reason) : .unmet(reason)
    }

    /// Signals when a run ends, and when the last success expires.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await WallClock.alarms(
            resetBy: store.completions(of: runName),
            awaitingNext: {
                let period = try await store.accessWithoutBlocking(clock: context.clock) {
                    try? readValidityPeriod()
                }
                return period.flatMap { [$0.lowerBound, $0.upperBound].first { $0 > Date() } }
            })
    }

    /// Returns the period after the last success during which the run is not overdue, or `nil` if it never succeeded.
    @Sendable private func readValidityPeriod() throws -> Range<Date>? {
        let length = max(.zero, age - min(age / 20, Self.maxEarlyMargin))
        return try store.startOfLastSuccess(of: runName).map {
            $0..<$0.addingTimeInterval(length / .seconds(1))
        }
    }
}
