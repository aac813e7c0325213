/// A network interface, as reported by `RTM_GETLINK`.
struct NetworkLink: Hashable, Sendable {
    /// The link's type, which determines how its lower links are found.
    enum Kind: Hashable, Sendable {
        case wired
        case wifi
        /// A WWAN modem, or Bluetooth tethering.
        case mobile
        /// A link that encapsulates packets and sends them over another link.
        case tunnel
        /// PPP, which carries dial-up links and some VPNs alike.
        case pointToPoint
        /// A bridge, bond or team, which transmits through its member links.
        case bridgeOrBond
        /// A link that never reaches a network: loopback, or a dummy such as that of a VPN kill switch.
        case loopbackOrDummy
        case other
    }

    let index: Int32
    let name: String
    let kind: Kind
    /// Whether `IFF_UP` and `IFF_RUNNING` are both set.
    var isUp: Bool = true
    /// The index of the lower link (`IFLA_LINK`), such as a VLAN's parent.
    var lowerIndex: Int32?
    /// Whether it is a veth device. As a bridge member, that usually connects a container.
    var isVeth: Bool = false
    /// Whether it is a bond member in `BOND_STATE_BACKUP`.
    var isBondBackup: Bool = false
    /// `IFLA_CARRIER_CHANGES`. It makes the value differ after a reconnect, which invalidates `LastKnownValueCache`.
    var carrierChangeCount: UInt32 = 0
}

/// A unicast route with one next hop, as reported by `RTM_GETROUTE`.
struct Route: Hashable, Sendable {
    var destination: IPAddress
    var prefixLength: Int
    let linkIndex: Int32
    var gateway: [UInt8]?
    var metric: UInt32 = 0
    var isInMainTable: Bool = true
    /// Whether it was installed from DHCP or a router advertisement (`RTPROT_DHCP` or `RTPROT_RA`).
    var isAutoconfigured: Bool = false

    var isHostRoute: Bool { prefixLength == destination.bytes.count * 8 }
}

/// An IPv4 or IPv6 address.
struct IPAddress: Hashable, Sendable {
    /// The 4 or 16 bytes of the address, in network byte order.
    let bytes: [UInt8]

    var isIPv4: Bool { bytes.count == 4 }

    /// Whether it is a global unicast address, outside the private and special-purpose ranges.
    var isPublic: Bool {
        guard isIPv4 else { return bytes[0] >> 5 == 1 }
        switch (bytes[0], bytes[1]) {
        case (0, _), (10, _), (100, 64...127), (127, _), (169, 254), (172, 16...31), (192, 168), (224..., _):
            return false
        default:
            return true
        }
    }
}

/// Read access to the kernel's links and routes. Tests substitute a fake.
protocol RoutingTables {
    /// Returns the link with the interface index `index`, or `nil` if there is none.
    func findLink(_ index: Int32) throws -> NetworkLink?

    /// Returns the members of the bridge or bond with the interface index `master`.
    func listMembers(of master: Int32) throws -> [NetworkLink]

    /// Returns the route that the kernel selects for `address` under all policy rules. No packet is sent.
    func findRoute(to address: IPAddress) throws -> Route?

    /// Returns the unicast routes of all tables that have an output interface.
    func listRoutes() throws -> [Route]
}
