import ProvisoDBus

/// An inhibitor that is registered with the desktop's session or power manager until this object is released.
///
/// logind ignores a `block-weak` lock when the lock's owner requests the suspend, as an idle desktop does.
final class DesktopSleepInhibitor: Sendable {
    /// A desktop's inhibitor interface.
    private struct Interface {
        let busName: String
        let name: String
        let path: String
        let releaseMethod: String
        let arguments: [DBusValue]
    }

    private let connection: DBusConnection
    private let releaseMessage: DBusMessage

    private init(_ interface: Interface, on connection: DBusConnection) async throws {
        // Addressing the unique name keeps the bus from activating a desktop that is merely installed.
        guard let owner = try await connection.owner(of: interface.busName) else {
            throw DBusError(.nameHasNoOwner, "\(interface.busName) has no owner")
        }
        let cookie: UInt32 = try await connection.call(
            .call("Inhibit", of: interface.name, at: interface.path, on: owner, interface.arguments),
            timeout: .seconds(1)
        ).decode(at: 0)
        self.connection = connection
        releaseMessage = .call(
            interface.releaseMethod, of: interface.name, at: interface.path, on: owner, [.uint32(cookie)])
    }

    deinit { try? connection.send(releaseMessage) }

    /// Registers with GNOME's session manager and with the power manager of Plasma or Xfce, where they run.
    static func acquireAll(reason: String, on bus: Bus?) async -> [DesktopSleepInhibitor] {
        guard let connection = try? bus?.connection() else { return [] }
        let gnomeSuspendFlag: UInt32 = 4
        let interfaces = [
            Interface(
                busName: "org.gnome.SessionManager", name: "org.gnome.SessionManager",
                path: "/org/gnome/SessionManager", releaseMethod: "Uninhibit",
                arguments: [.string("Proviso"), .uint32(0), .string(reason), .uint32(gnomeSuspendFlag)]),
            Interface(
                busName: "org.freedesktop.PowerManagement", name: "org.freedesktop.PowerManagement.Inhibit",
                path: "/org/freedesktop/PowerManagement/Inhibit",
                releaseMethod: "UnInhibit", arguments: [.string("Proviso"), .string(reason)]),
        ]
        var inhibitors: [DesktopSleepInhibitor] = []
        for interface in interfaces {
            if let inhibitor = try? await DesktopSleepInhibitor(interface, on: connection) {
                inhibitors.append(inhibitor)
            }
        }
        return inhibitors
    }
}
