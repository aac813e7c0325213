import ProvisoExecution
import ProvisoRuns

extension Subcommand {
    /// The help text that `run`, `check` and `watch` share.
    static let gateHelp: String = """
        COND is NAME or NAME:ARGUMENT; 'proviso conditions' lists them.
        Durations are written like 90s, 5m, 1h30m or 7d.
        """

    static let run: Subcommand = Subcommand(
        name: "run", synopsis: "[OPTION]... -- COMMAND [ARG]...",
        summary: "Run a command once its conditions are satisfied",
        details: """
            \(gateHelp)
            The exit status is the command's, or 75 unmet, 76 stopped by --while, 77 refused,
            124 --time-limit expired, 125 unknown or usage error, 126 not executable, 127 not found.
            """,
        options: CommandOption.command, operandKind: .command, evaluatesGate: true,
        onFailure: { RunRecordObserver.recordFailure($0, for: $1, in: .user, status: $2) }
    ) { arguments in
        let plan = try RunPlan(arguments.parsed, command: arguments.command)
        return try await RunCoordinator(plan, in: arguments.context, console: ProgressPrinter()).run()
    }
}
