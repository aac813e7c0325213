import ProvisoExecution

extension Subcommand {
    static let taskRemove: Subcommand = makeTaskCommand(
        "remove", "Remove a task and its units, and keep its history"
    ) { name, context in
        let lifecycle = try TaskLifecycle(name, in: context, console: ProgressPrinter())
        if try await lifecycle.remove() {
            try Console.print("Cancelled the run of \(name) that was in progress.")
        }
        return .exited(0)
    }
}
