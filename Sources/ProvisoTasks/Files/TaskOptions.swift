import ProvisoRuns

/// The task file keys that are not options of `proviso run`.
extension CommandOption {
    package static let run: CommandOption = .init("run", .text("SHELL_TEXT"), "the shell command to run")
    package static let directory: CommandOption = .init(
        "directory", .text("PATH"), "working directory (default: home; 'task add' saves the current one)")
    package static let env: CommandOption = .init("env", .text("KEY=VALUE"), "set an environment variable")
    package static let envFile: CommandOption = .init(
        "env-file", .text("PATH"), "read environment variables from this file at each start")
    package static let description: CommandOption = .init(
        "description", .text("TEXT"), "display name in lists, prompts and notifications")
    package static let every: CommandOption = .init(
        "every", .text("CALENDAR|DURATION"), "run on this schedule, such as daily, 02:30, 'Mon 09:00' or 15m")
    package static let allow: CommandOption = .init(
        "allow", .choice(AllowedUsers.allCases.map(\.rawValue)), "non-root users who may start a system task")
    package static let showOutput: CommandOption = .init(
        "show-output", .none, "show a system task's output to users who start it or are notified")

    /// The task-specific options, excluding `run`.
    package static let taskOnly: [CommandOption] = [
        .description, .every, .directory, .env, .envFile, .allow, .showOutput,
    ]
    /// All keys that are valid in a task file.
    package static let task: [CommandOption] = taskOnly + command.filter { $0 != .name } + [.run]
}
