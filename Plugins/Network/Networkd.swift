@_spi(Providers) import ProvisoSystem

/// Reads systemd-networkd's state files, as `networkctl` does. Its D-Bus interface omits the lease's vendor option.
///
/// networkd has no metered setting, so this uses NetworkManager's heuristic: a link is metered if the vendor-specific
/// DHCP option contains `ANDROID_METERED`, which a phone's hotspot sends.
enum Networkd {
    private static let stateDirectory: String = "/run/systemd/netif"
    private static let androidMeteredHex: String = "ANDROID_METERED".utf8.map { String($0, radix: 16) }
        .joined()

    /// Returns the guessed metered state of `link`, or `nil` if networkd has not configured it.
    static func readMeteredState(of link: NetworkLink) -> MeteredState? {
        guard readLines("links", link).contains("ADMIN_STATE=configured") else { return nil }
        let isHotspot = readLines("leases", link).contains {
            $0.hasPrefix("VENDOR_SPECIFIC=") && $0.lowercased().contains(androidMeteredHex)
        }
        return isHotspot ? .guessYes : .guessNo
    }

    /// Returns a stream that signals when a link's state or lease changes, or no stream if systemd is not running.
    static func subscribeToChanges() async throws -> [AsyncStream<Void>] {
        guard try !Directory.list("/run/systemd").isEmpty else { return [] }
        return [try await FileEvents.changes(of: stateDirectory + "/links/*")]
    }

    private static func readLines(_ subdirectory: String, _ link: NetworkLink) -> [Substring] {
        let path = "\(stateDirectory)/\(subdirectory)/\(link.index)"
        return FileDescriptor.text(of: path)?.split(separator: "\n") ?? []
    }
}
