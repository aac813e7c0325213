import ProvisoExecution

extension Subcommand {
    static let taskDisable: Subcommand = makeTaskCommand(
        "disable", "Disable a task's schedule and triggers"
    ) { name, context in
        let lifecycle = try TaskLifecycle(name, in: context, console: ProgressPrinter())
        if try await lifecycle.disable() {
            try Console.print("Cancelled the run of \(name) that was in progress.")
        }
        return .exited(0)
    }
}
