import Proviso
import ProvisoDBus
import ProvisoTesting
import TestSupport
import Testing

/// A notification daemon that emits signals only when a test requests them. Like GNOME and Plasma, it never expires a
/// prompt.
final class FakeNotificationDaemon: Sendable {
    static let name: String = "org.freedesktop.Notifications"
    static let path: String = "/org/freedesktop/Notifications"

    let connection: DBusConnection
    /// The received `Notify` calls. A notification's ID is its index plus 1.
    let notifyCalls: Watched<[DBusMessage]> = Watched([])
    /// The IDs passed to `CloseNotification`.
    let closedIDs: Watched<[DBusValue]> = Watched([])
    private let serverTask: Task<Void, Never>

    init(
        at address: String, serverName: String = "gnome-shell",
        capabilities: [String] = ["actions", "body-markup"]
    ) async throws {
        connection = try Bus(address: address).connection()
        let calls = try connection.calls(to: Self.path)
        serverTask = Task { [connection, notifyCalls, closedIDs] in
            for await call in calls {
                var reply: [DBusValue] = []
                switch call.member {
                case "GetServerInformation": reply = [serverName, "", "", "1.2"].map(DBusValue.string)
                case "GetCapabilities": reply = [.strings(capabilities)]
                case "Notify": reply = [.uint32(UInt32(notifyCalls.value.count + 1))]
                case "Get": reply = [.variant(.bool(true))]
                default: closedIDs.append(call.arguments[0])
                }
                connection.answer(call, with: .success(reply))
                if call.member == "Notify" { notifyCalls.append(call) }
            }
        }
        try await connection.own(Self.name)
    }

    deinit { serverTask.cancel() }

    /// Waits for the notification `id`, and emits the signal `member` for it from `sender` or the daemon's connection.
    func emitSignal(
        _ member: String, _ value: DBusValue, for id: UInt32 = 1, from sender: DBusConnection? = nil
    ) async throws {
        let client = try await notifyCalls.wait { $0.count >= id }[Int(id) - 1].sender
        try (sender ?? connection).send(
            .signal(member, of: Self.name, at: Self.path, to: client, [.uint32(id), value]))
        try await (sender ?? connection).call(.toBus("GetId"))
    }

    /// Emits `ActionInvoked` for the action of notification `id` that has `label`.
    func invokeAction(_ label: String, on id: UInt32 = 1, from sender: DBusConnection? = nil) async throws {
        let call = try await notifyCalls.wait { $0.count >= id }[Int(id) - 1]
        let actions: [String] = try call.arguments.decode(at: 5)
        let key = actions[try #require(actions.firstIndex(of: label)) - 1]
        try await emitSignal("ActionInvoked", .string(key), for: id, from: sender)
    }
}
