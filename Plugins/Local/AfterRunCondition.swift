import Proviso
@_spi(Providers) import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

/// Holds when no run with a given name is in progress, and the last one succeeded.
///
/// A run that was blocked only as redundant, or because another instance was in progress, is ignored.
public struct AfterRunCondition: OperationCondition, Hashable {
    private let runName: ResourceName
    private let store: RunStore

    /// Requires the run called `name` to have succeeded. The default store is the user's.
    public init(_ name: String, store: RunStore? = nil) throws {
        runName = try ResourceName(name)
        self.store = try store ?? RunStore()
    }

    /// "after:" and the run's name.
    public var name: String { "after:\(runName)" }

    /// Reads the run's records.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        try await store.accessWithoutBlocking(clock: context.clock, readVerdict)
    }

    /// Signals when a run begins or ends.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await store.activeRunChanges(of: runName)
    }

    @Sendable private func readVerdict() throws -> Verdict {
        guard try !store.isInProgress(runName) else { return .unmet("it is in progress") }
        guard let state = try store.lastFinalState(of: runName) else { return .unmet("it has never run") }
        return Verdict(holds: state == .succeeded, reason: "its last run ended as '\(state.rawValue)'")
    }
}
