import ProvisoExecution
import ProvisoRuns
import ProvisoSystem
import ProvisoTasks

extension Subcommand {
    static let taskEnable: Subcommand = makeTaskCommand("enable", "Enable a task's schedule and triggers") {
        name, context in
        let editor = try TaskEditor(name, in: context, console: ProgressPrinter())
        return try await enable(editor.loadValidated(), in: context)
    }

    /// Enables `task`, and prints when it runs next.
    static func enable(_ task: SavedTask, in context: RunContext) async throws -> ExitStatus {
        let units = try TaskUnits(of: task.name, in: context)
        let lifecycle = try TaskLifecycle(task.name, in: context, console: ProgressPrinter())
        let unitNames = try await lifecycle.enable(task)
        var lines = unitNames.isEmpty ? [] : ["Enabled \(unitNames.joined(separator: " and "))."]
        if let next = await units.nextRun {
            lines.append("The next run is at \(next.localText), \(next.relativeText).")
        }
        if !unitNames.isEmpty, !ServiceManager(context.scope).isLingerEnabled {
            lines.append("Tasks run only while you are logged in; 'loginctl enable-linger' changes that.")
        }
        let sudoPrefix = task.allowedUsers == nil && context.scope == .system ? "sudo " : ""
        lines.append("'\(sudoPrefix)proviso start \(task.name)' runs it now.")
        try Console.print(lines.joined(separator: "\n"))
        return .exited(0)
    }
}
