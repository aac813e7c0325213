@_spi(Providers) import Proviso
import ProvisoDBus

/// A client of `org.freedesktop.NetworkManager`.
///
/// It queries individual devices, because the global `Metered` and `Connectivity` properties describe the tunnel if
/// there is one, and omit unmanaged links.
struct NetworkManager: Hashable, Sendable {
    /// The result of the connectivity check (`NMConnectivityState`). Among several devices, the greatest takes
    /// precedence.
    enum Connectivity: Comparable, Sendable {
        case limited
        case pending
        case portal
        case full
    }

    /// The properties of an `org.freedesktop.NetworkManager.Device`. `state` is an `NMDeviceState`.
    private struct Device {
        let state: UInt32
        let meteredState: MeteredState?
        let connectivity: Connectivity

        var isActivated: Bool { state == 100 }
        var isActivating: Bool { (40..<100).contains(state) }

        init(_ properties: [String: DBusValue]) throws {
            let meteredStates: [UInt32: MeteredState] = [1: .yes, 2: .no, 3: .guessYes, 4: .guessNo]
            let connectivities: [UInt32: Connectivity] = [2: .portal, 3: .limited, 4: .full]
            state = try properties.decode("State")
            meteredState = meteredStates[try properties.decode("Metered")]
            // A device reports `NM_CONNECTIVITY_NONE` until its first check completes.
            let codes: [UInt32] = try ["Ip4Connectivity", "Ip6Connectivity"].map { try properties.decode($0) }
            connectivity = codes.compactMap { connectivities[$0] }.max() ?? .pending
        }
    }

    private static let busName: String = "org.freedesktop.NetworkManager"
    private static let meteredCache: LastKnownValueCache<[Int32: MeteredState]> = LastKnownValueCache()
    private static let connectivityCache: LastKnownValueCache<Connectivity?> = LastKnownValueCache()

    let root: RemoteObject

    init(bus: Bus) {
        root = DBusService(Self.busName, on: bus, title: "NetworkManager", remedy: "install network-manager")
            .object("/org/freedesktop/NetworkManager", interface: Self.busName)
    }

    /// Returns the object at `path` with the interface `org.freedesktop.NetworkManager.<interface>`.
    func makeObject(_ interface: String, at path: String) -> RemoteObject {
        root.service.object(path, interface: "\(Self.busName).\(interface)")
    }

    /// Returns the metered states of the links of `uplink` by interface index, omitting links that it does not manage.
    func readMeteredStates(of uplink: Uplink) async throws -> [Int32: MeteredState] {
        try await ignoringMissingService {
            try await Self.meteredCache.resolve(on: root.service.bus, uplink: uplink) {
                let devices = try await readDevices(for: uplink.links)
                let isComplete = devices.values.count(where: \.isActivated) == uplink.links.count
                let isStarting = isComplete ? false : try await root.property("Startup", as: Bool.self)
                let isFinal = !isStarting && !devices.values.contains(where: \.isActivating)
                return (devices.compactMapValues(\.meteredState), isFinal)
            }
        } ?? [:]
    }

    /// Returns the best connectivity among the links of `uplink`, or `nil` if the check is disabled or covers none.
    func readConnectivity(of uplink: Uplink) async throws -> Connectivity? {
        try await ignoringMissingService {
            try await Self.connectivityCache.resolve(on: root.service.bus, uplink: uplink) {
                let (isCheckEnabled, isStarting) = try await root.readProperties {
                    (
                        try $0.decode("ConnectivityCheckAvailable") && $0.decode("ConnectivityCheckEnabled"),
                        try $0.decode("Startup", as: Bool.self)
                    )
                }
                guard isCheckEnabled else { return (nil, true) }
                let devices = try await readDevices(for: uplink.links).values
                let best = devices.filter { $0.isActivated || $0.isActivating }.map(\.connectivity).max()
                return (best, best != .pending && (best != nil || !isStarting))
            }
        } ?? nil
    }

    /// Returns the interface indices of the `links` whose device is in `NM_DEVICE_STATE_ACTIVATED`.
    func findActivatedLinks(among links: [NetworkLink]) async -> Set<Int32> {
        Set(((try? await readDevices(for: links)) ?? [:]).filter(\.value.isActivated).keys)
    }

    /// Signals when NetworkManager starts or exits, and when a property changes on the root object or on an
    /// object with the interface `org.freedesktop.NetworkManager.<interface>`.
    func subscribeToChanges(of interface: String) async throws -> AsyncStream<Void> {
        .merging([
            try await root.propertyChanges(),
            try await root.service.propertyChanges(of: "\(Self.busName).\(interface)"),
        ])
    }

    /// Returns the device of each of `links` by interface index, omitting links that NetworkManager has no device for.
    private func readDevices(for links: [NetworkLink]) async throws -> [Int32: Device] {
        var devices: [Int32: Device] = [:]
        for link in links {
            do {
                let path: String = try await root.call("GetDeviceByIpIface", .string(link.name))
                devices[link.index] = try await makeObject("Device", at: path).readProperties(Device.init)
            } catch let error as DBusError
                where error.isObjectMissing || error.name.rawValue == Self.busName + ".UnknownDevice"
            {
                continue
            }
        }
        return devices
    }

    /// Returns the result of `body`, or `nil` if NetworkManager is not running or disconnects during the call. Other
    /// errors, such as a timeout, are rethrown.
    private func ignoringMissingService<Value>(_ body: () async throws -> Value) async throws -> Value? {
        do { return try await body() } catch let error as DBusError
            where error.isServiceMissing || error.name == .noReply || error.name == .disconnected
        {
            return nil
        }
    }
}
