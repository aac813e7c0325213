import CDBus
import Glibc
@_spi(Providers) import ProvisoSystem

/// Resolves the address of the session bus. The lookup in libdbus would autolaunch an empty bus if none exists.
enum SessionBusAddress {
    /// Returns `DBUS_SESSION_BUS_ADDRESS`, or else the address of the socket `bus` in `XDG_RUNTIME_DIR` or
    /// `/run/user/UID`.
    ///
    /// - Throws: ``DBusError`` named `disconnected` if there is no socket, or it belongs to another user.
    @Sendable static func resolve() throws(DBusError) -> String {
        if let address = trustedEnvironmentValue("DBUS_SESSION_BUS_ADDRESS"),
            !address.hasPrefix("autolaunch:")
        {
            let prefix = "unix:path="
            if address.hasPrefix(prefix) {
                try validateOwner(String(address.dropFirst(prefix.count).prefix { $0 != "," }))
            }
            return address
        }
        let runtimeDirectory = trustedEnvironmentValue("XDG_RUNTIME_DIR")
        let sockets = [runtimeDirectory, "/run/user/\(geteuid())"].compactMap(\.self).map { $0 + "/bus" }
        for socket in sockets where Directory.owner(of: socket) == geteuid() {
            guard let escaped = dbus_address_escape_value(socket) else { throw .outOfResources }
            defer { dbus_free(escaped) }
            return "unix:path=" + String(cString: escaped)
        }
        try validateOwner(sockets[0])
        if let sudoUID = trustedEnvironmentValue("SUDO_UID").flatMap({ uid_t($0) }), sudoUID != geteuid() {
            throw makeOwnerError(owner: sudoUID)
        }
        throw DBusError(
            .disconnected,
            "user \(geteuid()) has no session bus at /run/user/\(geteuid())/bus; "
                + "log in to a desktop, or set DBUS_SESSION_BUS_ADDRESS")
    }

    private static func validateOwner(_ socket: String) throws(DBusError) {
        // `stat` fails with `EACCES` in another user's runtime directory, so use the owner of the directory.
        let directory = socket.parentDirectory ?? ""
        let owner = Directory.owner(of: socket) ?? (errno == EACCES ? Directory.owner(of: directory) : nil)
        if let owner, owner != geteuid() { throw makeOwnerError(owner: owner) }
    }

    private static func makeOwnerError(owner: uid_t) -> DBusError {
        DBusError(
            .disconnected,
            "the session belongs to user \(owner), but this runs as user \(geteuid()); "
                + "run it as the session's user, and put sudo after the --")
    }
}
