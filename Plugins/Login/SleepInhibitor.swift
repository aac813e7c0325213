import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem

/// Prevents idle suspend for as long as this value exists. It never prevents a critical-battery action.
@_spi(Providers) public struct SleepInhibitor: Sendable {
    private let lock: FileDescriptor
    private let desktopInhibitors: [DesktopSleepInhibitor]

    /// Takes an inhibitor lock from logind, and one from the desktop if that has an interface for it.
    ///
    /// - Parameters:
    ///   - reason: What `systemd-inhibit --list` shows, to any user.
    ///   - bus: The system bus.
    ///   - sessionBus: The bus of the desktop, or `nil` to use logind only.
    /// - Throws: An error if polkit denies the lock, as by default it does to cron and to logins without a seat.
    public init(reason: String, bus: Bus = .system, sessionBus: Bus? = .session) async throws {
        async let desktop = DesktopSleepInhibitor.acquireAll(reason: reason, on: sessionBus)
        do {
            // Since systemd 257, "block" also refuses UPower's hibernation, and "block-weak" has the older meaning.
            lock = try await Self.inhibit(mode: "block-weak", reason: reason, bus: bus)
        } catch let error as DBusError where error.name == .invalidArguments {
            lock = try await Self.inhibit(mode: "block", reason: reason, bus: bus)
        }
        desktopInhibitors = await desktop
    }

    private static func inhibit(mode: String, reason: String, bus: Bus) async throws -> FileDescriptor {
        let reply: DBusValue = try await Logind(bus: bus).manager.call(
            "Inhibit", .string("sleep"), .string("Proviso"), .string(reason), .string(mode))
        guard case .descriptor(let lock) = reply else {
            throw ProvisoError(.invalidData, "logind's reply to Inhibit contains no file descriptor")
        }
        return lock
    }
}
