import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// A message bus and the single connection to it that all users of this instance share.
public final class Bus: Sendable {
    /// The system bus. `DBUS_SYSTEM_BUS_ADDRESS` overrides its address.
    public static let system: Bus = Bus(label: "the system bus") {
        trustedEnvironmentValue("DBUS_SYSTEM_BUS_ADDRESS") ?? "unix:path=/run/dbus/system_bus_socket"
    }

    /// The user's session bus. Its address is resolved even with an empty environment, and no bus is ever autolaunched.
    public static let session: Bus = Bus(label: "the session bus", address: SessionBusAddress.resolve)

    private let label: String
    private let resolveAddress: @Sendable () throws -> String
    private let sharedConnection: Locked<DBusConnection?> = Locked(nil)

    /// Creates a bus for the D-Bus address `address`. It does not share its connection with other instances.
    public convenience init(address: String) {
        self.init(label: "the bus at \(address.controlEscaped)") { address }
    }

    private init(label: String, address: @escaping @Sendable () throws -> String) {
        self.label = label
        resolveAddress = address
    }

    /// Returns the shared connection. It is opened on first use and reopened after a disconnect.
    ///
    /// - Throws: ``DBusError`` named `disconnected` if the address has no `unix:` transport or connecting fails.
    public func connection() throws -> DBusConnection {
        try sharedConnection.withLock { current in
            if let current, current.isOpen { return current }
            // Transports other than `unix:` would resolve host names or launch programs.
            let address = try resolveAddress().split(separator: ";")
                .filter { $0.hasPrefix("unix:") && !$0.utf8.contains(0) }.joined(separator: ";")
            guard !address.isEmpty else {
                throw DBusError(
                    .disconnected, "cannot connect to \(label): its address must start with unix:")
            }
            current?.close()
            do {
                let connection = try DBusConnection(address: address, label: label)
                current = connection
                return connection
            } catch {
                throw DBusError(.disconnected, "cannot connect to \(label): \(error)")
            }
        }
    }
}

extension Bus: Hashable {
    /// Whether both are the same object.
    public static func == (left: Bus, right: Bus) -> Bool { left === right }

    /// Hashes the object's identity.
    public func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

/// Returns the environment variable `name`, or `nil` in a setuid or setgid process, whose caller must not be able to
/// select the bus.
func trustedEnvironmentValue(_ name: String) -> String? {
    getuid() == geteuid() && getgid() == getegid() ? environmentValue(name) : nil
}
