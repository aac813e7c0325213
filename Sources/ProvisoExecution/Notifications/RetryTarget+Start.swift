import ProvisoDBus
import ProvisoRunStore
import ProvisoRuns
import ProvisoSystem
import ProvisoTasks

extension RunNotification.RetryTarget {
    /// Starts the task through the systemd user manager, so that the run outlives the caller and polkit finds the
    /// user's authentication agent.
    func start() async throws {
        let name = try TaskName(taskName)
        let context = RunContext.user
        if !isSystemTask, case let units = try TaskUnits(of: name, in: context), units.isEnabled {
            return try await units.startService()
        }
        let arguments = ["start"] + (isSystemTask ? ["--system"] : []) + [name.description]
        try await ServiceManager(.user).startTransient(
            "proviso-retry-\(name)", type: "service",
            properties: [
                "Description": .string("Retry of Proviso task \(name)"),
                "ExecStart": ServiceManager.makeCommand(CurrentExecutable.path(), arguments, mayFail: true),
                "Environment": .strings(context.directories.overrides.map { "\($0.name)=\($0.value)" }),
                // As in a terminal, Proviso stops the command itself, and daemons survive a successful run.
                "KillMode": .string("process"), "IgnoreSIGPIPE": .bool(false),
            ])
    }
}
