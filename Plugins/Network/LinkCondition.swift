import Proviso
import ProvisoDBus

/// Holds when internet traffic leaves over a given kind of link. Offline, both it and its negation are unmet.
public struct LinkCondition: OperationCondition, Hashable {
    /// A kind of link.
    public enum Kind: String, CaseIterable, Sendable {
        /// Wi-Fi, including as the lower link of a tunnel, bridge, bond or VLAN.
        case wifi
        /// Ethernet, including as a lower link. USB tethering counts as Ethernet.
        case wired
        /// A tunnel that carries all IPv4 and IPv6 internet traffic.
        case vpn
    }

    private let kind: Kind
    private let network: NetworkMonitor

    /// Requires a link of `kind`. It queries NetworkManager on `bus` if that is available.
    public init(_ kind: Kind, bus: Bus = .system) {
        self.kind = kind
        network = NetworkMonitor(bus: bus)
    }

    /// "link:" and the kind.
    public var name: String { "link:\(kind.rawValue)" }

    /// Resolves the egress paths over rtnetlink, and checks the kinds of their links.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let uplink = try await network.resolveUplink()
        guard let path = uplink.paths.first else { return .moot(uplink.offlineReason) }
        guard kind == .vpn else {
            return Self.makeVerdict(for: uplink.paths.compactMap(\.physicalLink), expecting: kind)
        }
        if let link = try uplink.findTunnelBypass(in: RtnetlinkClient())?.physicalLink {
            let traffic = uplink.paths.contains { $0.tunnel != nil } ? "some traffic" : "traffic"
            return .unmet("\(traffic) leaves over \(link.name), outside any tunnel")
        }
        return .satisfied("all traffic goes through \(path.tunnel?.name ?? "a tunnel")")
    }

    /// Signals when a route or a link changes.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await network.subscribeToChanges()
    }

    /// Returns whether all `links` are of `kind`, which is `.wifi` or `.wired`. The verdict is moot if only some are.
    static func makeVerdict(for links: [NetworkLink], expecting kind: Kind) -> Verdict {
        let expectedKind: NetworkLink.Kind = kind == .wifi ? .wifi : .wired
        let kindName = kind == .wifi ? "Wi-Fi" : "wired"
        switch (links.first { $0.kind == expectedKind }, links.first { $0.kind != expectedKind }) {
        case (let match?, nil): return .satisfied("traffic leaves over \(match.name), which is \(kindName)")
        case (let match?, let other?):
            return .moot("traffic leaves over both \(match.name) and \(other.name)")
        case (nil, let other):
            return .unmet("traffic leaves over \(other?.name ?? "a link"), which is not \(kindName)")
        }
    }
}
