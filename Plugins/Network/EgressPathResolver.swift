/// Resolves routes through tunnels, bridges, bonds and VLANs to physical links. It caches its lookups.
final class EgressPathResolver {
    private static let maxDepth: Int = 16

    private let tables: any RoutingTables
    private let roaming: Set<Int32>
    private var cachedLinks: [Int32: NetworkLink] = [:]
    private var cachedRoutes: [Route]?
    private var cachedChains: [Int32: [[NetworkLink]]] = [:]

    init(_ tables: any RoutingTables, roaming: Set<Int32> = []) {
        self.tables = tables
        self.roaming = roaming
    }

    /// The links that have been looked up by index so far.
    var visitedLinks: [NetworkLink] { cachedLinks.values.sorted { $0.index < $1.index } }

    /// Returns the egress paths for `address`. It is empty if there is no route, or no physical link is up.
    func resolvePaths(to address: IPAddress) throws -> [Uplink.EgressPath] {
        guard let route = try tables.findRoute(to: address), let link = try findLink(route.linkIndex) else {
            return []
        }
        let chains = try cachedChains[link.index] ?? resolveChains(from: link, below: [])
        cachedChains[link.index] = chains
        return chains.map { Uplink.EgressPath(links: $0, gateway: route.gateway) }
    }

    /// Returns each chain of operational links from `link` down to a physical link.
    ///
    /// - Parameter ancestors: The interface indices of the links above `link`, for cycle detection.
    private func resolveChains(from link: NetworkLink, below ancestors: [Int32]) throws -> [[NetworkLink]] {
        guard link.isUp || roaming.contains(link.index), link.kind != .loopbackOrDummy,
            !ancestors.contains(link.index), ancestors.count < Self.maxDepth
        else { return [] }
        let visited = ancestors + [link.index]
        guard let lower = try findLowerLinks(of: link, excluding: visited) else { return [[link]] }
        return try lower.flatMap { try resolveChains(from: $0, below: visited) }.map { [link] + $0 }
    }

    /// Returns the links that `link` transmits through, or `nil` if it is a physical link.
    private func findLowerLinks(of link: NetworkLink, excluding ancestors: [Int32]) throws -> [NetworkLink]? {
        if let lower = link.lowerIndex { return try findLink(lower).map { [$0] } ?? [] }
        switch link.kind {
        case .bridgeOrBond:
            // Physical members are preferred, because a bridge's tap and veth members connect VMs and containers.
            let members = try tables.listMembers(of: link.index).filter { !$0.isBondBackup }
            let nonTunnels = members.filter { $0.kind != .tunnel }
            return [nonTunnels.filter { !$0.isVeth }, nonTunnels].first { !$0.isEmpty } ?? members
        case .tunnel:
            return try findLinks(of: findUnderlayRoutes(excluding: ancestors))
        case .pointToPoint:
            let underlay = try findLinks(
                of: listRoutes().filter { $0.isVPNServerRoute && !ancestors.contains($0.linkIndex) })
            return underlay.isEmpty ? nil : underlay
        case .wired, .wifi, .mobile, .loopbackOrDummy, .other:
            return nil
        }
    }

    /// Returns the routes that a tunnel's encapsulated packets may take. The routing tables do not identify the
    /// tunnel's server, so both the default route that the tunnel overrides and host routes to public addresses are
    /// included.
    private func findUnderlayRoutes(excluding ancestors: [Int32]) throws -> [Route] {
        let candidates = try listRoutes().filter { route in
            guard !ancestors.contains(route.linkIndex),
                route.gateway != nil || route.prefixLength == 0 || route.isHostRoute,
                let link = try findLink(route.linkIndex)
            else { return false }
            return link.kind != .tunnel && link.kind != .loopbackOrDummy
        }
        let rank = { (route: Route) in (route.isInMainTable ? 0 : 1, route.metric) }
        let defaults = candidates.filter { $0.prefixLength == 0 }
        let best = defaults.filter { route in
            !defaults.contains { $0.destination == route.destination && rank($0) < rank(route) }
        }
        let preferred = best + candidates.filter(\.isVPNServerRoute)
        // A tunnel that has replaced the default route may have its server on a private network.
        return preferred.isEmpty ? candidates.filter { $0.isHostRoute && !$0.isAutoconfigured } : preferred
    }

    private func findLinks(of routes: [Route]) throws -> [NetworkLink] {
        try Set(routes.map(\.linkIndex)).sorted().compactMap(findLink)
    }

    private func findLink(_ index: Int32) throws -> NetworkLink? {
        if cachedLinks[index] == nil { cachedLinks[index] = try tables.findLink(index) }
        return cachedLinks[index]
    }

    private func listRoutes() throws -> [Route] {
        let routes = try cachedRoutes ?? tables.listRoutes()
        cachedRoutes = routes
        return routes
    }
}

extension Route {
    /// Whether it resembles the host route that a VPN client adds to reach its server outside the tunnel.
    fileprivate var isVPNServerRoute: Bool {
        isHostRoute && gateway != nil && destination.isPublic && !isAutoconfigured
    }
}
