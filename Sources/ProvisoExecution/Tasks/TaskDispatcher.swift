import FoundationEssentials
import ProvisoRunStore
import ProvisoRuns
import ProvisoTasks

/// Reconciles task states with the task files and the clock, and starts the services of due tasks. It runs no command.
package struct TaskDispatcher: Sendable {
    private let context: RunContext
    private let console: any RunConsole
    private let store: TaskStore

    package init(in context: RunContext, console: any RunConsole) throws {
        self.context = context
        self.console = console
        store = try TaskStore(in: context)
    }

    /// Sends `event` to the task `name` or, with `nil`, to every task. An error in one task does not affect another.
    package func dispatch(_ event: TaskEvent, to name: TaskName?) async throws {
        var wakeups: [Date] = []
        for name in try name.map({ [$0] }) ?? store.names.compactMap({ try? TaskName($0) }) {
            do { if let time = try await send(event, to: name) { wakeups.append(time) } } catch {
                console.printError("\(name): \(error)")
            }
        }
        do {
            if let time = wakeups.min() { try await SharedUnits(in: context).scheduleWakeup(at: time) }
        } catch {
            console.printError("cannot schedule the next check for staleness: \(error)")
        }
    }

    /// Sends `event` to the task `name`, and returns the time of its next wakeup, if any.
    private func send(_ event: TaskEvent, to name: TaskName) async throws -> Date? {
        let controller = try TaskStateController(name, in: context, console: console)
        let task: SavedTask
        do { task = try controller.loadTask() } catch {
            try await reportLoadError(error, during: event, using: controller)
            return nil
        }
        if controller.units.isEnabled {
            try await controller.initializeState(of: task)
            do { try await controller.units.update(to: task) } catch {
                await controller.notifier.report("cannot update its units after an edit", because: error)
            }
        }
        return try await controller.send(event, to: task, schedulesWakeup: false).wakeup
    }

    /// Reports that an enabled task failed to load, if it needed to run. The state is not modified, so a missed run is
    /// caught up once the file is fixed.
    private func reportLoadError(
        _ error: any Error, during event: TaskEvent, using controller: TaskStateController
    ) async throws {
        guard controller.units.isEnabled else { return }
        if event == .timerElapsed {
            controller.recordFailure(error)
        } else if try event == .check || controller.stateFile.load()?.due == nil {
            return
        }
        await controller.notifier.report("failed", because: error)
    }
}
