@_spi(Providers) import Proviso
import ProvisoDBus

/// Combines the kernel's egress paths with the link state from NetworkManager and systemd-networkd.
struct NetworkMonitor: Hashable, Sendable {
    let manager: NetworkManager

    init(bus: Bus) { manager = NetworkManager(bus: bus) }

    /// Resolves the current egress paths. A Wi-Fi link without carrier counts as up while its NetworkManager device is
    /// activated.
    func resolveUplink() async throws -> Uplink {
        let uplink = try Uplink(RtnetlinkClient())
        guard !uplink.disconnectedWifi.isEmpty else { return uplink }
        // A Wi-Fi link loses carrier briefly whenever it roams.
        return try await Uplink(
            RtnetlinkClient(), roaming: manager.findActivatedLinks(among: uplink.disconnectedWifi))
    }

    /// Returns the metered state of each of `uplink.paths`, or `nil` for a path that no source covers.
    ///
    /// A path is metered if any of its links is. An unmetered tunnel is ignored, because its lower link may be metered.
    func readMeteredStates(of uplink: Uplink) async throws -> [MeteredState?] {
        var states = try await manager.readMeteredStates(of: uplink)
        for link in uplink.links where states[link.index] == nil {
            // The kernel has no metered state, so every mobile link is guessed to be metered.
            states[link.index] = link.kind == .mobile ? .guessYes : Networkd.readMeteredState(of: link)
        }
        return uplink.paths.map { path in
            path.links.compactMap { link in
                states[link.index].flatMap { $0 >= .guessYes || link.kind != .tunnel ? $0 : nil }
            }.max()
        }
    }

    /// Signals when a route, a link or a NetworkManager device changes.
    func subscribeToChanges() async throws -> AsyncStream<Void> {
        try await RtnetlinkClient.subscribeToChanges().merging {
            try await manager.subscribeToChanges(of: "Device")
        }
    }
}
