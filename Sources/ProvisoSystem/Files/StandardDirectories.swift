import Glibc

/// The directories in which a scope stores its tasks, records and plugins.
///
/// Paths are resolved on demand, so a command that needs none of them works without a home directory.
package struct StandardDirectories: Sendable {
    /// The environment variables that override a user's directories. Generated units set them too.
    package static let xdgVariables: [String] = ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"]

    private let scope: RuntimeScope
    private let getVariable: @Sendable (_ name: String) -> String?

    /// Describes the directories of `scope`. The system scope ignores `getVariable`.
    package init(
        scope: RuntimeScope, getVariable: @escaping @Sendable (_ name: String) -> String? = environmentValue
    ) {
        self.scope = scope
        self.getVariable = { scope == .user ? getVariable($0) : nil }
    }

    /// The ``xdgVariables`` that are set, in a fixed order.
    package var overrides: [(name: String, value: String)] {
        Self.xdgVariables.compactMap { name in getVariable(name).map { (name, $0) } }
    }

    /// The directories that are searched for plugins, in order.
    package var plugins: [String] {
        let userData =
            scope == .user ? absolutePath("XDG_DATA_HOME") ?? (try? home()).map { $0 + "/.local/share" } : nil
        let sharedData = (getVariable("XDG_DATA_DIRS") ?? "/usr/local/share:/usr/share").split(separator: ":")
        return ([userData].compactMap(\.self) + sharedData.map(String.init).filter(\.isAbsolutePath))
            .map { ($0.hasSuffix("/") ? $0 : $0 + "/") + "proviso/plugins" }
    }

    /// The directory in which systemd lists its transient units.
    package var transientUnits: String {
        let runtime = scope == .user ? absolutePath("XDG_RUNTIME_DIR") ?? "/run/user/\(geteuid())" : "/run"
        return runtime + "/systemd/transient"
    }

    /// Returns `HOME`, or else the home directory from the password database.
    package func home() throws -> String { try absolutePath("HOME") ?? UserAccount.current().homeDirectory }

    /// Returns the directory of task files.
    package func tasks() throws -> String {
        (scope == .system ? "/etc" : try userDirectory("XDG_CONFIG_HOME", default: ".config"))
            + "/proviso/tasks"
    }

    /// Returns the directory of run records, task state and spooled notifications.
    package func state() throws -> String {
        (scope == .system ? "/var/lib" : try userDirectory("XDG_STATE_HOME", default: ".local/state"))
            + "/proviso"
    }

    /// Returns the directory of generated units. systemd does not see an `XDG_CONFIG_HOME` that a shell has set.
    package func units() throws -> String {
        scope == .system ? "/etc/systemd/system" : try userDirectory(nil, default: ".config/systemd/user")
    }

    /// Returns the directory of the stamp files in which systemd records when a persistent timer last elapsed.
    package func timerStamps() throws -> String {
        (scope == .system ? "/var/lib" : try userDirectory(nil, default: ".local/share")) + "/systemd/timers"
    }

    /// Returns the directory in `variable`, or `subpath` of the home directory. If that belongs to another user, as
    /// after `sudo -E`, it uses the home directory from the password database.
    private func userDirectory(_ variable: String?, default subpath: String) throws -> String {
        let requested = try variable.flatMap(absolutePath) ?? "\(home())/\(subpath)"
        return belongsToAnotherUser(requested)
            ? "\(try UserAccount.current().homeDirectory)/\(subpath)" : requested
    }

    /// Returns whether another non-root user owns `path` or an ancestor. For root, every ancestor counts. For other
    /// users only `HOME` does, because they may be given a directory inside another user's.
    private func belongsToAnotherUser(_ path: String) -> Bool {
        sequence(first: path, next: \.parentDirectory).contains { directory in
            (geteuid() == 0 || directory == absolutePath("HOME"))
                && ![nil, 0, geteuid()].contains(Directory.owner(of: directory))
        }
    }

    private func absolutePath(_ variable: String) -> String? {
        getVariable(variable).flatMap { $0.isAbsolutePath ? $0 : nil }
    }
}
