import Proviso
import ProvisoDBus

/// A client of `org.freedesktop.portal.Desktop`.
struct DesktopPortal: Hashable, Sendable {
    static let notAllowedError: DBusError.Name = DBusError.Name("org.freedesktop.portal.Error.NotAllowed")
    private static let path: String = "/org/freedesktop/portal/desktop"

    let service: DBusService

    init(bus: Bus) {
        service = DBusService(
            "org.freedesktop.portal.Desktop", on: bus, title: "the desktop portal",
            remedy: "install xdg-desktop-portal and your desktop's back end for it")
    }

    /// Returns a random value for `handle_token` or `session_handle_token`.
    static func makeToken() -> String { "proviso\(UInt64.random(in: 0 ... .max))" }

    func interface(_ name: String, at path: String = path) -> RemoteObject {
        service.object(path, interface: "org.freedesktop.portal." + name)
    }

    /// Calls `method` of the interface `portal`, and waits for the `Response` signal of its `Request` object.
    /// Cancelling the task calls `Request.Close`, which closes the dialog.
    func request(_ method: String, of portal: String, _ arguments: DBusValue...) async throws
        -> AuthorizationStatus
    {
        let connection = try service.bus.connection()
        let token = Self.makeToken()
        let sender = String(try await connection.uniqueName.dropFirst().map { $0 == "." ? "_" : $0 })
        let request = interface("Request", at: "\(Self.path)/request/\(sender)/\(token)")
        let responses = try await request.events("Response")
        defer { if Task.isCancelled { try? connection.send(request.message("Close")) } }
        let call = interface(portal).message(
            method, arguments + [.properties(["handle_token": .string(token)])])
        return try await service.withErrorContext {
            do {
                try await connection.call(call)
            } catch let error as DBusError where error.name == Self.notAllowedError {
                return .denied(error.message)
            }
            for await event in responses {
                if case .ownerChanged(nil) = event { break }
                guard case .signal(let response) = event else { continue }
                switch try response.arguments.decode(at: 0, as: UInt32.self) {
                case 0: return .authorized("the desktop portal grants it")
                case 1: return .denied("the desktop portal did not grant it")
                default: return .unavailable("the desktop portal could not provide it")
                }
            }
            try Task.checkCancellation()
            throw DBusError(.noReply, "")
        }
    }
}
