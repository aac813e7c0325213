@_spi(Providers) import Proviso
import ProvisoDBus

/// Do-not-disturb detection. The notification specification does not define it, so each daemon has a separate
/// interface.
extension NotificationServer {
    private var dunst: RemoteObject { object.service.object(object.path, interface: "org.dunstproject.cmd0") }

    private var swaync: RemoteObject {
        makeObject("org.erikreider.swaync.cc", at: "/org/erikreider/swaync/cc", title: "swaync")
    }

    private var xfconf: RemoteObject {
        makeObject("org.xfce.Xfconf", at: "/org/xfce/Xfconf", title: "xfconfd")
    }

    /// The dconf writer, which emits a signal for each change of GNOME's settings but has no method to read them.
    private var dconf: RemoteObject {
        DBusService("ca.desrt.dconf", on: object.service.bus, title: "dconf", remedy: "start it")
            .object("/ca/desrt/dconf/Writer/user", interface: "ca.desrt.dconf.Writer")
    }

    /// Returns whether do-not-disturb is enabled. It is `false` for a daemon with no known interface for it.
    func isDoNotDisturbOn(_ info: Info, clock: OperationClock) async throws -> Bool {
        switch info.name {
        case "gnome-shell": return try await !GnomeShell.showsBanners(clock: clock)
        case "dunst": return try await dunst.property("paused")
        case "Plasma": return try await object.property("Inhibited")
        case "SwayNotificationCenter": return try await swaync.call("GetDnd")
        case "Xfce Notify Daemon":
            let channel = DBusValue.string("xfce4-notifyd")
            let key = DBusValue.string("/do-not-disturb")
            guard try await xfconf.call("PropertyExists", channel, key) else { return false }
            return try await xfconf.call("GetProperty", channel, key)
        default: return false
        }
    }

    /// Signals when the daemon starts or exits, and when do-not-disturb may have changed.
    func subscribeToChanges() async throws -> AsyncStream<Void> {
        let settings = AsyncStream<Void>.merging([
            try await swaync.events(), try await xfconf.events(), try await dconf.events(),
        ])
        return .merging([try await object.propertyChanges(), try await dunst.propertyChanges(), settings])
    }

    private func makeObject(_ name: String, at path: String, title: String) -> RemoteObject {
        DBusService(name, on: object.service.bus, title: title, remedy: "start it")
            .object(path, interface: name)
    }
}
