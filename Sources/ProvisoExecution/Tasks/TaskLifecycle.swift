import Glibc
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// Enables, disables and removes a task, and keeps its units, its state and its active run consistent.
package struct TaskLifecycle: Sendable {
    private let controller: TaskStateController

    package init(_ name: TaskName, in context: RunContext, console: any RunConsole) throws {
        controller = try TaskStateController(name, in: context, console: console)
    }

    private var name: TaskName { controller.name }
    private var store: TaskStore { controller.store }
    private var units: TaskUnits { controller.units }
    private var dueRun: DueRun? { try? controller.stateFile.load()?.due }

    /// Installs and starts the units of the validated `task`. Returns the names of its timer and trigger service.
    package func enable(_ task: SavedTask) async throws -> [String] {
        try await controller.initializeState(of: task)
        let enabledUnits = task.isAutomatic || units.isAnyInstalled ? try await units.enable(task) : []
        try await controller.send(.check, to: task)
        return enabledUnits
    }

    /// Removes the units, and cancels a run that is waiting or was started by a trigger. Any other running command
    /// continues.
    ///
    /// - Returns: Whether a run was cancelled.
    package func disable() async throws -> Bool {
        try requireExistence()
        let isFiring = dueRun?.cause == .trigger
        try await units.disable()
        // A waiting run could otherwise start its command hours after the task was disabled.
        let shouldCancel = try isFiring || !controller.context.runStore().hasActiveWorkload(name.resourceName)
        let wasCancelled = shouldCancel ? try await cancelRun() : false
        if let task = try? store.load(name) { try await controller.send(.check, to: task) }
        try await units.removeUnusedSharedUnits()
        return wasCancelled
    }

    /// Removes the task's units, file, state and notification, and returns whether a run was cancelled.
    package func remove() async throws -> Bool {
        try requireExistence()
        try await units.disable()
        let wasCancelled = try await cancelRun()
        unlink(store.editPath(of: name))
        if let path = try? store.path(of: name) { try systemCall("remove \(path)") { unlink(path) } }
        controller.stateFile.remove()
        controller.notifier.close()
        try await units.removeUnusedSharedUnits()
        return wasCancelled
    }

    /// Clears the due run of a task that has no process. Returns whether a due run was cleared.
    package func cancelDueRun() async throws -> Bool {
        guard dueRun != nil, let task = try? store.load(name) else { return false }
        return try await controller.send(.cancelRequested, to: task).state.due == nil
    }

    /// Throws unless the task has a file or units. Units can remain after the file was deleted manually.
    private func requireExistence() throws {
        if !units.isAnyInstalled { _ = try store.path(of: name) }
    }

    private func cancelRun() async throws -> Bool {
        try await controller.context.runStore().cancelRuns(named: name.resourceName)
    }
}
