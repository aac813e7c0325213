import ProvisoRuns
import ProvisoTasks

/// The dependencies that all runs of one task in this process share.
struct TaskSession: Sendable {
    let executor: CommandExecutor
    let controller: TaskStateController
    let environmentLoader: TaskEnvironmentLoader
    /// The connection to the user who started the task through the system service, if any.
    let initiator: InitiatorConnection?
    /// Whether this process runs in the task's systemd unit, where systemd kills leftover processes.
    let isInUnit: Bool

    var context: RunContext { controller.context }
    var store: TaskStore { controller.store }
    var signals: SignalRouter { executor.signals }

    /// Creates a session for the task `name`, and installs this process's signal handlers.
    init(
        _ name: TaskName, in context: RunContext, console: any RunConsole,
        initiator: InitiatorConnection? = nil, isInUnit: Bool
    ) throws {
        self.initiator = initiator
        self.isInUnit = isInUnit
        controller = try TaskStateController(name, in: context, console: console)
        environmentLoader = TaskEnvironmentLoader(context: context, isInUnit: isInUnit)
        executor = try CommandExecutor(
            console: console, terminationHandler: isInUnit ? UnitStopHandler(scope: context.scope).stop : nil)
    }
}
