import ProvisoExecution

extension Subcommand {
    static let taskEdit: Subcommand = makeTaskCommand(
        "edit", "Edit a task file, and validate it before applying it"
    ) { name, context in
        let (task, staysDisabled) = try await TaskEditor(name, in: context, console: ProgressPrinter()).edit()
        guard staysDisabled else { return try await enable(task, in: context) }
        let enableCommand = name.commandLine("task enable", in: context.scope)
        try Console.print("Saved. The task is not enabled; \(enableCommand) changes that.")
        return .exited(0)
    }
}
