@_spi(Providers) import Proviso
import ProvisoSystem

/// The `proviso` command.
enum Program {
    static let version: String = "0.2.0"

    static let subcommands: [Subcommand] = [
        .run, .check, .watch, .answer, .conditions, .status, .log, .cancel, .start, .taskAdd, .taskList,
        .taskShow, .taskEdit, .taskEnable, .taskDisable, .taskRemove, .policy, .pluginNew, .pluginTest,
        .serve, .complete, .manual, .subreaperCleanup, .fromService, .fromTimer, .fromTrigger, .fromRequest,
        .dispatch, .showNotifications, .userSessionProxy,
    ]

    /// Handles `--version` and `--help`, or dispatches to a subcommand, and returns the process's exit status.
    static func run(_ invocation: Invocation) async -> ExitStatus {
        do {
            switch invocation.arguments.first?.lowercased() {
            case "--version": try Console.print("proviso \(version)")
            case "--help", "-h", "help":
                let topic = invocation.arguments.dropFirst()
                try Console.print(topic.isEmpty ? Subcommand.overview : try findSubcommand(topic).help)
            case let group?
            where ["task", "plugin"].contains(group)
                && ["--help", "-h"].contains(invocation.arguments.dropFirst().first):
                try Console.print(Subcommand.overview)
            case .some: return try await findSubcommand(invocation.arguments[...]).run(invocation)
            case nil: throw makeMissingSubcommandError(example: "run --if ac-power -- COMMAND")
            }
            return .exited(0)
        } catch {
            Console.printError(error)
            return ExitStatus(.error)
        }
    }

    /// Returns the subcommand named at the start of `arguments`. The names of `task` and `plugin` subcommands span two
    /// arguments.
    static func findSubcommand(_ arguments: ArraySlice<String>) throws(RequestError) -> Subcommand {
        let wordCount = ["task", "plugin"].contains(arguments.first?.lowercased()) ? 2 : 1
        let name = arguments.prefix(wordCount).joined(separator: " ").lowercased()
        if let subcommand = subcommands.first(where: { $0.name == name }) { return subcommand }
        guard name != "task", name != "plugin" else {
            throw makeMissingSubcommandError(example: name == "task" ? "task list" : "plugin test NAME")
        }
        let hint = name.suggestion(from: Subcommand.documented.map(\.name))
        throw RequestError(
            .unknownName, "there is no command \(name.quoted)\(hint); 'proviso --help' lists them")
    }

    private static func makeMissingSubcommandError(example: String) -> RequestError {
        RequestError(
            .missingValue, "missing subcommand, as in 'proviso \(example)'; 'proviso --help' lists them")
    }
}
