import ProvisoTaskProtocol
import ProvisoTasks

extension Subcommand {
    static let taskList: Subcommand = Subcommand(
        name: "task list", synopsis: "[--json]", summary: "Show the status of each task",
        options: [.json, .system], usesSystemService: true
    ) { arguments in
        guard case .files(let context) = try await arguments.selectBackend() else {
            let listings = try await TaskClient().listTasks()
            let emptyMessage = "There is no system task that you may use."
            return try arguments.print(
                listings, orText: listings.isEmpty ? [emptyMessage] : Table.format(tasks: listings))
        }
        let tasks = try await TaskStatus.loadAll(in: context)
        let emptyMessage =
            "There is no task yet. \(context.scope.commandLine("task add")) makes one\(context.scope.systemHint)."
        return try arguments.print(tasks, orText: tasks.isEmpty ? [emptyMessage] : Table.format(tasks: tasks))
    }
}
