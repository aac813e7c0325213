@_spi(Providers) import Proviso
import ProvisoDBus

/// Holds when an activated NetworkManager connection has a given profile name or SSID, compared case-insensitively.
public struct ConnectionCondition: OperationCondition, Hashable {
    private let expectedName: String
    private let network: NetworkMonitor

    /// Requires the profile or SSID `name`.
    public init(_ name: String, bus: Bus = .system) {
        expectedName = name
        network = NetworkMonitor(bus: bus)
    }

    /// "connection:" and the name.
    public var name: String { "connection:\(expectedName)" }

    /// Searches NetworkManager's `ActiveConnections` for the name.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let names = try await network.manager.listActiveNames(uplink: try? network.resolveUplink())
        if names.contains(where: matchesName) { return .satisfied("it is up") }
        // The verdict is known, so an unresponsive NetworkManager may delay it only briefly.
        let hint = try? await context.clock.limit(to: .seconds(1)) { try await makeHint(activeNames: names) }
        return .unmet("it is not up" + (hint ?? ""))
    }

    /// Signals when a connection is activated or deactivated, and when a route changes.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        .merging(
            [try await network.manager.subscribeToChanges(of: "Connection.Active")]
                + [try? RtnetlinkClient.subscribeToChanges()].compactMap(\.self))
    }

    private func matchesName(_ candidate: String) -> Bool {
        candidate.trimmed.lowercased() == expectedName.trimmed.lowercased()
    }

    /// Suggests a similar profile name or SSID. It is empty if a profile or a network in range has the requested name.
    private func makeHint(activeNames: [String]) async throws -> String {
        let names = try await network.manager.listProfileNames() + activeNames
        let hint = expectedName.suggestion(from: names)
        guard !hint.isEmpty, !names.contains(where: matchesName) else { return "" }
        return try await network.manager.listVisibleSSIDs().contains(where: matchesName) ? "" : hint
    }
}
