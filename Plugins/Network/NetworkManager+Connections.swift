@_spi(Providers) import Proviso
import ProvisoDBus

/// Queries of the active connections.
extension NetworkManager {
    static let wirelessSetting: String = "802-11-wireless"
    private static let activeNamesCache: LastKnownValueCache<[String]> = LastKnownValueCache()

    /// Returns the profile name and, for Wi-Fi, the SSID of each connection in the activated state.
    ///
    /// - Parameter uplink: The current uplink, for which the result is cached. `nil` disables the cache.
    func listActiveNames(uplink: Uplink?) async throws -> [String] {
        try await Self.activeNamesCache.resolve(on: root.service.bus, uplink: uplink) {
            let (paths, isStarting): ([String], Bool) = try await root.readProperties {
                try ($0.decode("ActiveConnections"), $0.decode("Startup"))
            }
            var names: [String] = []
            for path in paths {
                do {
                    names += try await readNames(ofConnectionAt: path)
                } catch let error as DBusError where error.isObjectMissing {
                    continue  // The connection was deactivated after it was listed.
                }
            }
            return (names, !isStarting)
        }
    }

    private func readNames(ofConnectionAt path: String) async throws -> [String] {
        let activated: UInt32 = 2
        let active = try await makeObject("Connection.Active", at: path).readProperties { $0 }
        guard try active.decode("State") == activated else { return [] }
        let id: String = try active.decode("Id")
        guard try active.decode("Type") == Self.wirelessSetting else { return [id] }
        return [id, String(decoding: try await readSSID(of: active), as: UTF8.self)].filter { !$0.isEmpty }
    }

    /// Returns the SSID from the connection's profile, which is stable while the link roams between access points. It
    /// falls back to the current access point if the profile is unreadable, as another user's private profile is.
    private func readSSID(of active: [String: DBusValue]) async throws -> [UInt8] {
        let profile = makeObject("Settings.Connection", at: try active.decode("Connection"))
        if let settings: [String: [String: DBusValue]] = try? await profile.call("GetSettings") {
            return try settings[Self.wirelessSetting]?.decode("ssid") ?? []
        }
        let accessPoint = makeObject("AccessPoint", at: try active.decode("SpecificObject"))
        return (try? await accessPoint.property("Ssid")) ?? []
    }
}
