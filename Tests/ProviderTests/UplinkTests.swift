import Testing

@testable import ProvisoNetwork

/// Egress path resolution against fake routing tables, for link kinds that the test container's kernel may lack.
struct UplinkTests {
    /// In-memory links and routes. A route lookup returns the default route with the lowest metric.
    private struct FakeRoutingTables: RoutingTables {
        var links: [NetworkLink]
        /// The member indices of each bridge or bond, by its index.
        var members: [Int32: [Int32]] = [:]
        var routes: [Route]

        func findLink(_ index: Int32) -> NetworkLink? { links.first { $0.index == index } }
        func listMembers(of master: Int32) -> [NetworkLink] { (members[master] ?? []).compactMap(findLink) }
        func listRoutes() -> [Route] { routes }

        func findRoute(to address: IPAddress) -> Route? {
            routes.filter { $0.prefixLength == 0 && $0.destination.isIPv4 == address.isIPv4 }
                .min { $0.metric < $1.metric }
        }

        /// Each egress path as its link names, joined by ">".
        var pathNames: [String] {
            get throws { try Uplink(self).paths.map { $0.links.map(\.name).joined(separator: ">") } }
        }
    }

    let ethernet: NetworkLink = NetworkLink(index: 1, name: "eth", kind: .wired)
    let wifi: NetworkLink = NetworkLink(index: 2, name: "wlan", kind: .wifi)

    private func makeRoute(over link: Int32, metric: UInt32 = 0, toHost host: [UInt8]? = nil) -> Route {
        Route(
            destination: IPAddress(bytes: host ?? [0, 0, 0, 0]), prefixLength: host == nil ? 0 : 32,
            linkIndex: link, gateway: [10, 0, 0, 1], metric: metric)
    }

    @Test func vlanOnBondResolvesToActiveMember() throws {
        var backup = ethernet
        backup.isBondBackup = true
        let links = [
            backup, wifi, NetworkLink(index: 3, name: "bond", kind: .bridgeOrBond),
            NetworkLink(index: 4, name: "vlan", kind: .wired, lowerIndex: 3),
        ]
        let tables = FakeRoutingTables(links: links, members: [3: [1, 2]], routes: [makeRoute(over: 4)])
        #expect(try tables.pathNames == ["vlan>bond>wlan"])
    }

    @Test func bridgeVethMemberIsNotAnEgressPath() throws {
        let links = [
            NetworkLink(index: 1, name: "eth", kind: .wired, isUp: false),
            NetworkLink(index: 2, name: "veth", kind: .wired, isVeth: true),
            NetworkLink(index: 3, name: "br", kind: .bridgeOrBond),
        ]
        let tables = FakeRoutingTables(links: links, members: [3: [1, 2]], routes: [makeRoute(over: 3)])
        #expect(try tables.pathNames == [])
    }

    @Test func tunnelResolvesToBestDefaultRouteAndServerHostRoute() throws {
        var tables = FakeRoutingTables(
            links: [ethernet, wifi, NetworkLink(index: 3, name: "wg", kind: .tunnel)],
            routes: [makeRoute(over: 3), makeRoute(over: 1, metric: 100), makeRoute(over: 2, metric: 600)])
        #expect(try tables.pathNames == ["wg>eth"])
        tables.routes.append(makeRoute(over: 2, toHost: [198, 51, 100, 7]))
        #expect(try tables.pathNames == ["wg>eth", "wg>wlan"])
        tables.routes[3].isAutoconfigured = true
        #expect(try tables.pathNames == ["wg>eth"])
    }

    @Test func pppIsTunnelOnlyWithServerHostRouteOnAnotherLink() throws {
        var tables = FakeRoutingTables(
            links: [wifi, NetworkLink(index: 3, name: "ppp", kind: .pointToPoint)],
            routes: [makeRoute(over: 3), makeRoute(over: 2, metric: 600)])
        #expect(try Uplink(tables).findTunnelBypass(in: tables)?.physicalLink?.name == "ppp")
        tables.routes.append(makeRoute(over: 2, toHost: [198, 51, 100, 7]))
        #expect(try tables.pathNames == ["ppp>wlan"])
    }

    @Test func dummyLinkAndLinkCycleHaveNoEgressPath() throws {
        let links = [
            NetworkLink(index: 1, name: "dummy", kind: .loopbackOrDummy),
            NetworkLink(index: 2, name: "a", kind: .wired, lowerIndex: 3),
            NetworkLink(index: 3, name: "b", kind: .wired, lowerIndex: 2),
        ]
        #expect(try FakeRoutingTables(links: links, routes: [makeRoute(over: 1)]).pathNames == [])
        #expect(try FakeRoutingTables(links: links, routes: [makeRoute(over: 2)]).pathNames == [])
    }

    @Test func wifiWithoutCarrierIsUpOnlyWhileRoaming() throws {
        let tables = FakeRoutingTables(
            links: [NetworkLink(index: 2, name: "wlan", kind: .wifi, isUp: false)],
            routes: [makeRoute(over: 2)])
        #expect(try Uplink(tables).paths.isEmpty && Uplink(tables).disconnectedWifi.count == 1)
        #expect(try Uplink(tables, roaming: [2]).paths.count == 1)
    }
}
