import ProvisoExecution
import ProvisoSystem
import ProvisoTaskProtocol
import ProvisoTasks

extension Subcommand {
    static let start: Subcommand = Subcommand(
        name: "start", synopsis: "NAME [--system]", summary: "Run a task now, subject to its conditions",
        details: """
            The command has the same working directory and environment variables as when its timer starts it.
            If you have no task called NAME, it starts the system task, which runs as root if polkit authorizes it.
            The exit statuses are those of run, and 75 if the task is already in progress.
            """,
        options: [.system], operandKind: .taskName, operandCount: 1...1, usesSystemService: true
    ) { arguments in
        let name = try TaskName(arguments.operands[0])
        guard !arguments.parsed.contains(.system) else { return try await startSystemTask(name) }
        let store = try TaskStore(in: arguments.context)
        guard store.contains(name) || !SystemScope.isInUse else {
            // If neither scope has the task, `store.path(of:)` throws the error for an unknown user task.
            do { return try await startSystemTask(name) } catch  where TaskClient.isUnknownTask(error) {
                if await !StorageBackend.hasSystemTask(name) { _ = try store.path(of: name) }
                throw error
            }
        }
        _ = try store.path(of: name)
        if await StorageBackend.hasSystemTask(name) {
            Console.printError("starting your own task; 'proviso start --system \(name)' starts the system's")
        }
        return try await TaskRunCoordinator(
            name, in: arguments.context, console: ProgressPrinter(), isInUnit: false
        ).start()
    }

    /// Starts the task `name` through the system service, and prints its progress and result.
    private static func startSystemTask(_ name: TaskName) async throws -> ExitStatus {
        let printer = ProgressPrinter()
        defer { printer.finish(message: nil) }
        let (result, status) = try await TaskClient().startAndWait(name, onProgress: printer.printProgress)
        // Without `show-output`, the user has seen none of the command's output, so a failure needs a message.
        let failure =
            "\(name) failed with status \(status.code); 'sudo proviso log --system \(name) --output' shows why"
        printer.finish(message: result?.message ?? (result?.state == .failed ? failure : nil))
        return status
    }
}
