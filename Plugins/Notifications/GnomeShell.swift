@_spi(Providers) import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem

/// Workarounds for GNOME Shell behavior that the notification specification does not cover.
actor GnomeShell {
    static let shared: GnomeShell = GnomeShell()

    private var usedSuffixes: Set<Int> = []

    /// Runs `body` with an `app_name` that no other pending prompt of this process uses.
    ///
    /// GNOME groups notifications by process and `app_name`, dismisses a group as a unit, and evicts its oldest
    /// entries.
    func withUniqueAppName<Result: Sendable>(_ body: @Sendable (String) async throws -> Result) async rethrows
        -> Result
    {
        let number = (1...).first { !usedSuffixes.contains($0) } ?? 1
        usedSuffixes.insert(number)
        defer { usedSuffixes.remove(number) }
        return try await body(NotificationServer.appName + (number == 1 ? "" : " (\(number))"))
    }

    /// Reads the GSettings key `show-banners`, which is false while do-not-disturb is enabled.
    static func showsBanners(clock: OperationClock) async throws -> Bool {
        let arguments = ["gsettings", "get", "org.gnome.desktop.notifications", "show-banners"]
        let result = try await Subprocess(arguments).run(timeout: .seconds(10), clock: clock)
        guard let showsBanners = Bool(result.output.trimmed) else {
            throw ProvisoError(.subprocessFailed, "gsettings \(result.failureDescription)")
        }
        return showsBanners
    }

    /// Signals when the screen is unlocked. GNOME does not restore the banners that it hid when the screen was locked.
    static func subscribeToUnlocks(on connection: DBusConnection) async throws -> AsyncStream<Void> {
        let events = try await connection.events(
            from: "org.gnome.Shell", path: "/org/gnome/ScreenSaver", interface: "org.gnome.ScreenSaver",
            member: "ActiveChanged")
        return .signalling { signal in
            for await case .signal(let change) in events where change.arguments == [.bool(false)] { signal() }
        }
    }
}
