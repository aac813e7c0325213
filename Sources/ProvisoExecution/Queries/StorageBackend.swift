import Glibc
import Proviso
import ProvisoRuns
import ProvisoTaskProtocol
import ProvisoTasks

/// The source from which a subcommand reads tasks and runs.
package enum StorageBackend {
    /// The files of this context: the user's own or, for root, the system's.
    case files(RunContext)
    /// The system service, over D-Bus.
    case service

    /// Selects the backend. A `name` that matches none of the user's tasks or runs falls back to the system task of
    /// that name, if it exists.
    ///
    /// - Parameters:
    ///   - name: The task or run name given to the subcommand, if any.
    ///   - context: The caller's context.
    ///   - isSystem: Whether `--system` was given.
    ///   - includingRuns: Whether to match `name` against the user's named runs as well as their tasks.
    package init(for name: String?, in context: RunContext, isSystem: Bool, includingRuns: Bool) async throws
    {
        if isSystem {
            self = context.scope == .system ? .files(context) : .service
        } else if SystemScope.isInUse, let name = try? name.map(TaskName.init),
            try !TaskStore(in: context).contains(name),
            try !includingRuns || !context.runStore().runNames().contains(name.description),
            await Self.hasSystemTask(name)
        {
            self = geteuid() == 0 ? .files(try .makeSystem()) : .service
        } else {
            self = .files(context)
        }
    }

    /// Returns whether a system task named `name` exists and is visible to the current user.
    package static func hasSystemTask(_ name: TaskName) async -> Bool {
        guard SystemScope.isInUse else { return false }
        guard geteuid() != 0 else { return (try? TaskStore(scope: .system).contains(name)) == true }
        let tasks = try? await OperationClock.system.limit(to: .seconds(5), TaskClient().listTasks)
        return tasks?.contains { $0.name == name.description } ?? false
    }
}
