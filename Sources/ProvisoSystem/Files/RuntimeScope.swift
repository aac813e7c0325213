/// Selects the user's or the system's tasks, records and plugins, like `systemctl --user` and `--system`.
package enum RuntimeScope: Sendable {
    /// The effective user's instance, in the XDG base directories.
    case user
    /// The system instance, in fixed directories.
    case system

    /// The option that selects this scope, with a leading space, or an empty string for the default.
    package var flag: String { self == .system ? " --system" : "" }

    /// Returns the quoted command line that runs `subcommand` in this scope, for use in a message.
    package func commandLine(_ subcommand: String, _ operands: String...) -> String {
        let program = self == .system ? "sudo proviso" : "proviso"
        return "'" + (["\(program) \(subcommand)\(flag)"] + operands).joined(separator: " ") + "'"
    }
}
