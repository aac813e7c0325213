import Proviso
import ProvisoDBus

/// The desktop portal's location permission, as a capability: `AuthorizedFor(.location)`.
///
/// The portal never prompts for an unsandboxed program. In that case, authorization means only that location services
/// are enabled and working.
public struct LocationAccess: Capability {
    /// "location".
    public let name: String = "location"
    private let portal: DesktopPortal

    /// Creates a capability that uses the desktop portal on `bus`.
    public init(bus: Bus = .session) { portal = DesktopPortal(bus: bus) }

    /// Returns denied if location services are disabled, and otherwise not determined. Only a request reveals more.
    public func status(_ context: ConditionContext) async throws -> AuthorizationStatus {
        try await withSession { _ in .notDetermined("the desktop portal has not been asked") }
    }

    /// Starts a location session, which may prompt the user, and closes it.
    public func request(_ context: ConditionContext) async throws -> AuthorizationStatus {
        try await withSession {
            try await portal.request("Start", of: "Location", .objectPath($0), .string(""))
        }
    }

    /// Signals when the portal starts or exits.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await portal.interface("Location").propertyChanges()
    }

    /// Runs `body` with the object path of a new location session, and closes the session. `NotAllowed` is a denial.
    private func withSession(_ body: (String) async throws -> AuthorizationStatus) async throws
        -> AuthorizationStatus
    {
        let options = DBusValue.properties(["session_handle_token": .string(DesktopPortal.makeToken())])
        do {
            let session: String = try await portal.interface("Location").call("CreateSession", options)
            defer {
                try? portal.service.bus.connection().send(
                    portal.interface("Session", at: session).message("Close"))
            }
            return try await body(session)
        } catch let error as DBusError where error.name == DesktopPortal.notAllowedError {
            return .denied(error.message)
        }
    }
}

extension Capability where Self == LocationAccess {
    /// The location, through the desktop portal.
    public static var location: LocationAccess { LocationAccess() }
}
