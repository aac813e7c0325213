@_spi(Providers) import Proviso
import ProvisoExecution
import ProvisoRuns
import ProvisoTasks

extension Subcommand {
    static let taskAdd: Subcommand = Subcommand(
        name: "task add", synopsis: "NAME [OPTION]... -- COMMAND [ARG]...",
        summary: "Save a run as a task, and enable it",
        details:
            "It saves your PATH and the working directory, except for a system task. It never overwrites a task.",
        options: CommandOption.task.filter { $0 != .run } + [.system], operandKind: .command,
        operandCount: 1...1
    ) { arguments in
        let editor = try TaskEditor(
            TaskName(arguments.operands[0]), in: arguments.context, console: ProgressPrinter())
        let task = try await editor.add(
            options: arguments.parsed.options.filter { $0.option != .system }, command: arguments.command)
        let workingDirectory = task.file[.directory]?.value.controlEscaped ?? "/"
        try Console.print("Saved \(task.file.path.controlEscaped). It runs in \(workingDirectory).")
        return try await enable(task, in: arguments.context)
    }
}
