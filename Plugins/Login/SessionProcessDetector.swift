import Glibc
@_spi(Providers) import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem

/// Detects a user's idle daemons and screen lockers by process name, to interpret an unset logind hint.
///
/// Only some desktops set `IdleHint` and `LockedHint`, and a session's `Desktop` property is not always set.
struct SessionProcessDetector: Sendable {
    private static let idleHintSetters: Set<String> = [
        "gnome-shell", "gnome-session-binary", "cinnamon-session", "mate-session", "swayidle", "xss-lock",
        "light-locker",
    ]
    private static let lockedHintSetters: Set<String> = [
        "gnome-shell", "ksmserver", "kwin_wayland", "xss-lock",
    ]
    /// Lockers whose process exists only while the screen is locked.
    private static let screenLockers: Set<String> = [
        "swaylock", "hyprlock", "gtklock", "waylock", "i3lock", "slock", "xlock", "xsecurelock", "xtrlock",
    ]
    /// The session bus name of each screen saver daemon that implements `GetActive`, by process name.
    private static let screenSaverBusNames: [String: String] = [
        "xfce4-screensaver": "org.xfce.ScreenSaver", "mate-screensaver": "org.mate.ScreenSaver",
        "cinnamon-screensaver": "org.cinnamon.ScreenSaver", "light-locker": "org.freedesktop.ScreenSaver",
    ]

    private let uid: UInt32
    private let processNames: Set<String>

    /// Reads the names of the processes of `uid` from `/proc`. Throws `TimeoutError` after 10 seconds.
    init(of uid: UInt32, clock: OperationClock) async throws {
        self.uid = uid
        processNames = try await clock.limit(to: .seconds(10)) {
            try await withoutBlocking { Set(RunningProcess.all(of: uid).flatMap(\.names)) }
        }
    }

    /// Whether a running process sets the session's `IdleHint`.
    var setsIdleHint: Bool { !processNames.isDisjoint(with: Self.idleHintSetters) }
    /// Whether a running process sets the session's `LockedHint`.
    var setsLockedHint: Bool { !processNames.isDisjoint(with: Self.lockedHintSetters) }

    /// Returns whether a locker that does not set `LockedHint` has locked the screen.
    ///
    /// - Throws: `ProvisoError` if a screen saver cannot be queried: it is xscreensaver, or belongs to another user.
    func isScreenLocked() async throws -> Bool {
        guard processNames.isDisjoint(with: Self.screenLockers) else { return true }
        guard !setsLockedHint else { return false }
        let screenSavers = processNames.filter { $0 == "xscreensaver" || Self.screenSaverBusNames[$0] != nil }
        guard let program = screenSavers.min() else { return false }
        guard uid == getuid(), let busName = Self.screenSaverBusNames[program] else {
            throw ProvisoError(
                .unsupported,
                "\(program) does not tell logind when it locks the screen; run xss-lock, which does")
        }
        return try await DBusService(busName, on: .session, title: program, remedy: "restart it")
            .object("/" + busName.replacing(".", with: "/"), interface: busName).call("GetActive")
    }
}
