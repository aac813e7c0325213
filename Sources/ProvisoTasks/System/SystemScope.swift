import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// The sanitized process environment of system tasks, whose files only root can access.
package enum SystemScope {
    /// The default `PATH` of system tasks: the standard program directories that no other user can modify.
    static let programDirectories: [String] = [
        "/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin",
    ]
    .filter { (try? PathPermissionValidator.validate($0, label: "directory", expecting: .directory)) != nil }

    /// Whether `/etc/proviso` exists, so that system tasks may exist. This check needs no privileges.
    package static var isInUse: Bool { access("/etc/proviso", F_OK) == 0 }

    /// Returns the environment of system tasks. Only the terminal, locale and editor variables are inherited.
    ///
    /// - Throws: A `notPermitted` error if the effective user is not root.
    package static func makeEnvironment() throws -> [String: String] {
        guard geteuid() == 0 else {
            throw RequestError(.notPermitted, "this command requires root with --system; run it with sudo")
        }
        let root = try UserAccount.current()
        var environment = [
            "HOME": root.homeDirectory, "USER": root.name, "LOGNAME": root.name,
            "PATH": programDirectories.joined(separator: ":"),
        ]
        for name in ["TERM", "NO_COLOR", "LANG", "VISUAL", "EDITOR"] {
            environment[name] = environmentValue(name)
        }
        return environment
    }

    /// Resets the inherited environment, umask and working directory. Call it only at startup.
    package static func sanitizeProcess() throws {
        let environment = try makeEnvironment()
        clearenv()
        for (name, value) in environment { setenv(name, value, 1) }
        umask(0o022)
        try systemCall("change the working directory to /") { chdir("/") }
    }
}

extension RuntimeScope {
    /// The `--system` hint to append to a "no such task" message, or an empty string if it does not apply.
    package var systemHint: String {
        self == .user && SystemScope.isInUse ? ", and --system selects system tasks" : ""
    }
}
