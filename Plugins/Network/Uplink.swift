/// A snapshot of the egress paths of this machine's internet traffic.
struct Uplink: Hashable, Sendable {
    /// A route's output link, followed by each lower link down to the physical one.
    struct EgressPath: Hashable, Sendable {
        var links: [NetworkLink]
        var gateway: [UInt8]?

        var physicalLink: NetworkLink? { links.last }
        /// The uppermost tunnel or PPP link that has a lower link.
        var tunnel: NetworkLink? { links.dropLast().first { $0.kind == .tunnel || $0.kind == .pointToPoint } }
    }

    /// The IPv4 and IPv6 destinations for route lookups. No packet is sent to them. They are spread over the address
    /// space, because a VPN may cover it with several prefixes instead of a default route.
    private static let sampleAddresses: [[IPAddress]] = [
        [11, 48, 80, 112, 144, 176, 208].map { IPAddress(bytes: [$0, 77, 77, 77]) },
        [0x24, 0x26, 0x2A].map { IPAddress(bytes: [$0, 0x0F] + [UInt8](repeating: 77, count: 14)) },
    ]

    /// The distinct egress paths. It is empty unless every sample address of IPv4 or of IPv6 has a path.
    let paths: [EgressPath]
    /// The Wi-Fi links that a route uses but that have no carrier.
    let disconnectedWifi: [NetworkLink]
    private let hasTunnelLink: Bool

    /// Resolves the paths in `tables`. The links whose indices are in `roaming` count as up although they have no
    /// carrier.
    init(_ tables: some RoutingTables, roaming: Set<Int32> = []) throws {
        let resolver = EgressPathResolver(tables, roaming: roaming)
        let pathsByFamily = try Self.sampleAddresses.map { try $0.map(resolver.resolvePaths(to:)) }
        let isOnline = pathsByFamily.contains { !$0.contains(where: \.isEmpty) }
        var seen: Set<EgressPath> = []
        paths = isOnline ? pathsByFamily.joined().joined().filter { seen.insert($0).inserted } : []
        hasTunnelLink = resolver.visitedLinks.contains { $0.kind == .tunnel }
        disconnectedWifi = resolver.visitedLinks.filter { $0.kind == .wifi && !$0.isUp }
    }

    var links: [NetworkLink] { Set(paths.flatMap(\.links)).sorted { $0.index < $1.index } }

    var offlineReason: String {
        hasTunnelLink ? "the machine is offline; its tunnel has no link beneath it" : "the machine is offline"
    }

    /// Returns an egress path on which internet traffic bypasses every tunnel, or `nil` if there is none.
    ///
    /// Host routes are ignored, because a tunnel uses one to reach its server.
    func findTunnelBypass(in tables: some RoutingTables) throws -> EgressPath? {
        if let path = paths.first(where: { $0.tunnel == nil }) { return path }
        let resolver = EgressPathResolver(tables)
        for route in try tables.listRoutes()
        where route.gateway != nil && route.destination.isPublic && !route.isHostRoute {
            let routePaths = try resolver.resolvePaths(to: route.destination)
            if let path = routePaths.first(where: { $0.tunnel == nil }) { return path }
        }
        return nil
    }
}
