import CLinux
import Glibc
@_spi(Providers) import ProvisoSystem

/// Reads the kernel's links and routes over rtnetlink(7).
struct RtnetlinkClient: RoutingTables {
    private static let tunnelDrivers: Set<String> = [
        "tun", "wireguard", "amneziawg", "ovpn", "ovpn-dco", "xfrm", "vti", "vti6", "ipip", "ip6tnl", "sit",
        "gre", "gretap", "ip6gre", "ip6gretap", "vxlan", "geneve",
    ]

    private let socket: NetlinkSocket

    init() throws { socket = try NetlinkSocket(.routing) }

    /// Signals when a link, an address, a route, a rule or a next hop changes.
    static func subscribeToChanges() throws -> AsyncStream<Void> {
        let groups = [
            RTNLGRP_LINK, RTNLGRP_IPV4_IFADDR, RTNLGRP_IPV4_ROUTE, RTNLGRP_IPV4_RULE, RTNLGRP_IPV6_IFADDR,
            RTNLGRP_IPV6_ROUTE, RTNLGRP_IPV6_RULE, RTNLGRP_NEXTHOP,
        ]
        return try NetlinkSocket(.routing, groups: groups.reduce(0) { $0 | 1 << ($1.rawValue - 1) }).changes()
    }

    func findLink(_ index: Int32) throws -> NetworkLink? {
        var header = ifinfomsg()
        header.ifi_index = index
        return try sendRequest(RTM_GETLINK, isDump: false, header).first.map(Self.parseLink)
    }

    func listMembers(of master: Int32) throws -> [NetworkLink] {
        let filter = (UInt16(IFLA_MASTER), encodeBytes(of: master))
        return try sendRequest(RTM_GETLINK, isDump: true, ifinfomsg(), filter).map(Self.parseLink)
    }

    func findRoute(to address: IPAddress) throws -> Route? {
        var header = rtmsg()
        header.rtm_family = UInt8(address.isIPv4 ? AF_INET : AF_INET6)
        header.rtm_dst_len = UInt8(address.bytes.count * 8)
        return try sendRequest(RTM_GETROUTE, isDump: false, header, (UInt16(RTA_DST.rawValue), address.bytes))
            .flatMap(Self.parseRoutes).first
    }

    func listRoutes() throws -> [Route] {
        try sendRequest(RTM_GETROUTE, isDump: true, rtmsg()).flatMap(Self.parseRoutes)
    }

    /// Sends a request of `type`, and returns the payloads of the replies. The result is empty if the requested link or
    /// route does not exist.
    private func sendRequest(
        _ type: Int, isDump: Bool, _ familyHeader: some BitwiseCopyable, _ attribute: (UInt16, [UInt8])? = nil
    ) throws -> [ArraySlice<UInt8>] {
        // The "unreachable", "prohibit" and "blackhole" route types each fail a lookup with a different errno.
        let notFoundCodes = [ENODEV, ENETUNREACH, EHOSTUNREACH, EACCES, EINVAL, EOPNOTSUPP]
        try socket.send(
            RoutingMessage.encodeRequest(UInt16(type), isDump: isDump, familyHeader, attribute: attribute))
        var bodies: [ArraySlice<UInt8>] = []
        while let datagram = try socket.receive() {
            for (header, body) in datagram[...].records(length: \nlmsghdr.nlmsg_len)
            where header.nlmsg_type != NLMSG_DONE {
                if header.nlmsg_type != NLMSG_ERROR {
                    bodies.append(body)
                } else if case let code = 0 &- body.load(as: nlmsgerr.self).error,
                    isDump || !notFoundCodes.contains(code)
                {
                    throw SystemError("read the routing tables", code: code)
                }
            }
        }
        return bodies
    }

    /// Parses the payload of an `RTM_NEWLINK` message.
    private static func parseLink(_ body: ArraySlice<UInt8>) -> NetworkLink {
        let header = body.load(as: ifinfomsg.self)
        let index = header.ifi_index
        let attributes = RoutingMessage.Attributes(body.dropFirst(MemoryLayout<ifinfomsg>.size))
        let name = attributes.string(IFLA_IFNAME) ?? ""
        let info = attributes.nested(IFLA_LINKINFO)
        let driver = info.string(IFLA_INFO_KIND)
        let upFlags = UInt32(IFF_UP | IFF_RUNNING)
        let lowerIndex: Int32? = attributes.integer(IFLA_LINK)
        let hasLower =
            driver != "veth" && attributes[IFLA_LINK_NETNSID] == nil && ![0, index].contains(lowerIndex)
        return NetworkLink(
            index: index, name: name,
            kind: classifyLink(name, driver: driver, hardwareType: Int32(header.ifi_type)),
            isUp: header.ifi_flags & upFlags == upFlags, lowerIndex: hasLower ? lowerIndex : nil,
            isVeth: driver == "veth",
            isBondBackup: info.string(IFLA_INFO_SLAVE_KIND) == "bond"
                && info.nested(IFLA_INFO_SLAVE_DATA).integer(IFLA_BOND_SLAVE_STATE)
                    == UInt8(BOND_STATE_BACKUP),
            carrierChangeCount: attributes.integer(IFLA_CARRIER_CHANGES) ?? 0)
    }

    /// Classifies a link by its `IFLA_INFO_KIND` (`driver`) and its `ARPHRD_*` value (`hardwareType`). Only `DEVTYPE`
    /// in sysfs distinguishes Wi-Fi and modems from Ethernet.
    private static func classifyLink(_ name: String, driver: String?, hardwareType: Int32) -> NetworkLink.Kind
    {
        if driver.map(tunnelDrivers.contains) == true { return .tunnel }
        if ["bridge", "bond", "team"].contains(driver) { return .bridgeOrBond }
        if driver == "dummy" || hardwareType == ARPHRD_LOOPBACK { return .loopbackOrDummy }
        guard let uevent = FileDescriptor.text(of: "/sys/class/net/\(name)/uevent") else { return .other }
        let lines = uevent.split(separator: "\n")
        if lines.contains("DEVTYPE=wlan") { return .wifi }
        if lines.contains("DEVTYPE=wwan") || lines.contains("DEVTYPE=bluetooth") { return .mobile }
        return hardwareType == ARPHRD_ETHER ? .wired : hardwareType == ARPHRD_PPP ? .pointToPoint : .other
    }

    /// Parses the payload of an `RTM_NEWROUTE` message into one route for each next hop. It ignores all but IPv4 and
    /// IPv6 unicast routes.
    private static func parseRoutes(_ body: ArraySlice<UInt8>) -> [Route] {
        let header = body.load(as: rtmsg.self)
        let family = Int32(header.rtm_family)
        guard [AF_INET, AF_INET6].contains(family), header.rtm_type == RTN_UNICAST else { return [] }
        let attributes = RoutingMessage.Attributes(body.dropFirst(MemoryLayout<rtmsg>.size))
        let anyAddress = [UInt8](repeating: 0, count: family == AF_INET ? 4 : 16)
        let hops: [(Int32, RoutingMessage.Attributes)] =
            attributes[RTA_MULTIPATH.rawValue]?.records(length: \rtnexthop.rtnh_len).map {
                ($0.header.rtnh_ifindex, RoutingMessage.Attributes($0.body))
            } ?? [(attributes.integer(RTA_OIF.rawValue) ?? 0, attributes)]
        return hops.filter { $0.0 > 0 }.map { linkIndex, hop in
            Route(
                destination: IPAddress(bytes: attributes[RTA_DST.rawValue].map(Array.init) ?? anyAddress),
                prefixLength: Int(header.rtm_dst_len), linkIndex: linkIndex,
                gateway: (hop[RTA_GATEWAY.rawValue] ?? hop[RTA_VIA.rawValue]).map(Array.init),
                metric: attributes.integer(RTA_PRIORITY.rawValue) ?? 0,
                isInMainTable: header.rtm_table == RT_TABLE_MAIN.rawValue,
                isAutoconfigured: [RTPROT_RA, RTPROT_DHCP].contains(Int32(header.rtm_protocol)))
        }
    }
}
