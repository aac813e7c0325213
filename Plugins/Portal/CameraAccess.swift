@_spi(Providers) import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem

/// The desktop portal's camera permission, as a capability: `AuthorizedFor(.camera)`.
///
/// Most unsandboxed programs have an empty application ID and so share one stored permission. They can also open the
/// device directly, without the portal.
public struct CameraAccess: Capability {
    private static let store: String = "org.freedesktop.impl.portal.PermissionStore"
    private static let storePath: String = "/org/freedesktop/impl/portal/PermissionStore"

    /// "camera".
    public let name: String = "camera"
    private let portal: DesktopPortal
    private let permissionStore: RemoteObject

    /// Creates a capability that uses the desktop portal on `bus`.
    public init(bus: Bus = .session) {
        portal = DesktopPortal(bus: bus)
        let service = DBusService(
            Self.store, on: bus, title: "the permission store", remedy: "install xdg-desktop-portal")
        permissionStore = service.object(Self.storePath, interface: Self.store)
    }

    /// Returns the portal's `IsCameraPresent` property, or `false` if it cannot be read.
    public func isAvailable(_ context: ConditionContext) async -> Bool {
        (try? await portal.interface("Camera").property("IsCameraPresent")) ?? false
    }

    /// Reads the permission store. The status is not determined if the store is unreadable, as in a sandbox, or if this
    /// process may have an application ID.
    public func status(_ context: ConditionContext) async throws -> AuthorizationStatus {
        _ = try await portal.interface("Camera").property("version", as: UInt32.self)
        switch Self.hasApplicationID ? nil : try? await readPermissions()[""]?.first {
        case "yes": return .authorized("the desktop portal has stored the permission as granted")
        case "no":
            return .denied(
                "the desktop portal has stored the permission as denied; change that in the privacy settings, or run: "
                    + "busctl --user call \(Self.store) \(Self.storePath) \(Self.store) DeletePermission sss devices camera ''"
            )
        default: return .notDetermined("the desktop portal has not been asked")
        }
    }

    /// Calls `AccessCamera`, which may prompt the user. A cancelled request leaves no entry in the permission store.
    public func request(_ context: ConditionContext) async throws -> AuthorizationStatus {
        let previous = (try? await readPermissions()) ?? [:]
        do { return try await portal.request("AccessCamera", of: "Camera") } catch is CancellationError {
            // The cleanup runs in an unstructured task, because the current one is cancelled.
            _ = await Task {
                try? await OperationClock.system.limit(to: .seconds(2)) {
                    try await deleteSpuriousDenial(since: previous)
                }
            }.value
            throw CancellationError()
        }
    }

    /// Signals when the permission store changes, and when the portal starts or exits.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        .merging([try await permissionStore.events("Changed"), try await portal.interface("Camera").events()])
    }

    /// Whether the portal may assign this process a non-empty application ID, from its cgroup or Flatpak metadata.
    private static var hasApplicationID: Bool {
        let cgroup = Subject.current.controlGroup ?? ""
        return cgroup.contains("/app-") || cgroup.contains("/snap.")
            || FileDescriptor.text(of: "/.flatpak-info") != nil
    }

    /// Waits for a denial that is not in `previous`, and deletes it. The portal stores a permanent "no" when a request
    /// is closed while its dialog is open, although the user did not deny it.
    private func deleteSpuriousDenial(since previous: [String: [String]]) async throws {
        var changes = try await permissionStore.events("Changed").makeAsyncIterator()
        repeat {
            let denied = ((try? await readPermissions()) ?? [:]).filter { application, permissions in
                permissions == ["no"] && previous[application] != permissions
                    && (application.isEmpty || Self.hasApplicationID)
            }
            guard denied.count == 1, let application = denied.keys.first else { continue }
            try await portal.service.bus.connection().call(
                permissionStore.message(
                    "DeletePermission", ["devices", "camera", application].map(DBusValue.string)))
            return
        } while await changes.next() != nil
    }

    /// Returns the stored camera permissions by application ID.
    private func readPermissions() async throws -> [String: [String]] {
        try await permissionStore.call("Lookup", .string("devices"), .string("camera"))
    }
}

extension Capability where Self == CameraAccess {
    /// The camera, through the desktop portal.
    public static var camera: CameraAccess { CameraAccess() }
}
