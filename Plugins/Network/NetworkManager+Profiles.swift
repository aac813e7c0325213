import ProvisoDBus

/// The profiles and Wi-Fi networks that exist, whether or not they are active.
extension NetworkManager {
    /// Returns the name and, for Wi-Fi, the SSID of each profile that this user may read.
    func listProfileNames() async throws -> [String] {
        let store = makeObject("Settings", at: root.path + "/Settings")
        return try await collectNames(at: store.call("ListConnections")) { path in
            let profile = makeObject("Settings.Connection", at: path)
            let settings: [String: [String: DBusValue]] = try await profile.call("GetSettings")
            let id: String? = try? settings["connection"]?.decode("id")
            let ssid: [UInt8]? = try? settings[Self.wirelessSetting]?.decode("ssid")
            return [id, ssid.map { String(decoding: $0, as: UTF8.self) }].compactMap(\.self)
        }
    }

    /// Returns the SSID of each access point in the latest scan results. It does not start a scan.
    func listVisibleSSIDs() async throws -> [String] {
        try await collectNames(at: root.call("GetDevices")) { devicePath in
            let device = makeObject("Device.Wireless", at: devicePath)
            return try await collectNames(at: device.property("AccessPoints")) { path in
                let ssid: [UInt8] = try await makeObject("AccessPoint", at: path).property("Ssid")
                return [String(decoding: ssid, as: UTF8.self)]
            }
        }
    }

    /// Calls `readNames` concurrently for each of `paths`, and skips objects that are private, have been removed or
    /// lack the interface. Throws `CancellationError` instead of returning a partial list.
    private func collectNames(
        at paths: [String], _ readNames: @escaping @Sendable (String) async throws -> [String]
    ) async throws -> [String] {
        let names = await withTaskGroup(of: [String].self) { group in
            for path in paths { group.addTask { (try? await readNames(path)) ?? [] } }
            return await group.reduce([], +)
        }
        try Task.checkCancellation()
        return names
    }
}
