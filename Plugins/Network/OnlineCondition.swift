import Proviso
import ProvisoDBus

/// Holds when an operational link has a route to the internet, unless NetworkManager's connectivity check fails.
///
/// It contacts no host. If the connectivity check is disabled, a captive portal is not detected.
public struct OnlineCondition: OperationCondition, Hashable {
    /// "online".
    public let name: String = "online"
    private let network: NetworkMonitor

    /// Creates a condition that queries NetworkManager on `bus`.
    public init(bus: Bus = .system) { network = NetworkMonitor(bus: bus) }

    /// Resolves the egress paths, and reads their connectivity state from NetworkManager.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let uplink = try await network.resolveUplink()
        guard let link = uplink.paths.first?.physicalLink else { return .unmet(uplink.offlineReason) }
        switch try await network.manager.readConnectivity(of: uplink) {
        case .full: return .satisfied("NetworkManager's check reaches the internet")
        case .portal: return .unmet("the network requires a login through its portal")
        case .limited: return .unmet("NetworkManager's check does not reach the internet")
        case .pending: return .moot("NetworkManager is still checking the connection")
        case nil:
            return .satisfied("\(link.name) has a default route; only reachable:HOST tests where it leads")
        }
    }

    /// Signals when a route, a link or the connectivity state changes.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await network.subscribeToChanges()
    }
}
