@_spi(Providers) import Proviso
import ProvisoDBus

/// Holds when internet traffic leaves over a link that is metered or guessed to be, including a tunnel's lower link.
///
/// Offline, both it and its negation are unmet.
public struct MeteredCondition: OperationCondition, Hashable {
    /// "metered".
    public let name: String = "metered"
    private let network: NetworkMonitor

    /// Creates a condition that queries NetworkManager on `bus`.
    public init(bus: Bus = .system) { network = NetworkMonitor(bus: bus) }

    /// Resolves the egress paths, and reads their metered state from NetworkManager or systemd-networkd.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let uplink = try await network.resolveUplink()
        guard !uplink.paths.isEmpty else { return .moot(uplink.offlineReason) }
        let states = try await network.readMeteredStates(of: uplink)
        let unknownLink = zip(uplink.paths, states).first { $1 == nil }?.0.physicalLink
        switch (states.compactMap(\.self).max(), unknownLink) {
        case (.yes, _): return .satisfied("the connection is metered")
        case (.guessYes, _): return .satisfied("the connection seems to be metered")
        case (_, let link?):
            return .unknown(
                "cannot determine whether \(link.name) is metered; let NetworkManager or systemd-networkd manage it"
            )
        case (.no, nil): return .unmet("the connection is not metered")
        default: return .unmet("the connection does not seem to be metered")
        }
    }

    /// Signals when a route, a link or a link's metered state changes.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        .merging([try await network.subscribeToChanges()] + (try await Networkd.subscribeToChanges()))
    }
}
