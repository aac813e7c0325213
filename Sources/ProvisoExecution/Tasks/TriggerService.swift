@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoLogin
@_spi(Providers) import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// Monitors a task's triggers, and makes the task due at each firing.
///
/// The command runs in the task's own service, so it cannot terminate this process. An error in the task file does not
/// terminate it either: the error is reported, and loading is retried.
package struct TriggerService: Sendable {
    /// The retry interval after an error if the task file is not edited, because the cause may be an `env-file` or a
    /// plugin.
    private static let errorRetryInterval: Duration = .seconds(60)

    private let console: any RunConsole
    private let controller: TaskStateController
    private let environmentLoader: TaskEnvironmentLoader
    private let resumeWindow: ResumeWindow = ResumeWindow(clock: .system)

    package init(_ name: TaskName, in context: RunContext, console: any RunConsole) throws {
        self.console = console
        controller = try TaskStateController(name, in: context, console: console)
        environmentLoader = TaskEnvironmentLoader(context: context, isInUnit: true)
    }

    private var name: TaskName { controller.name }

    /// Runs until it is cancelled.
    package func run() async throws {
        let sleepMonitor = Task { try await SuspendMonitor().monitor(resumeWindow.handleSleepSignal) }
        defer { sleepMonitor.cancel() }
        var reportedError: AnyHashable?
        var wasEdited = false
        while !Task.isCancelled {
            let loaded = Result { try controller.store.load(name) }
            do {
                let task = try loaded.get()
                try await watch(task, startsArmed: wasEdited) {
                    if reportedError.take() != nil { controller.notifier.close() }
                }
                wasEdited = true
            } catch  where !Task.isCancelled {
                if reportedError != error.identity { await report(error) }
                reportedError = error.identity
                let edit: Void? = try? await OperationClock.system.limit(to: Self.errorRetryInterval) {
                    try await waitForEdit(of: try? loaded.get())
                }
                if edit != nil { wasEdited = true }
            }
        }
    }

    /// Monitors the triggers of `task` until its file is edited. Calls `onStart` once all settings have been validated.
    private func watch(_ task: SavedTask, startsArmed: Bool, onStart: () -> Void) async throws {
        guard task.hasTriggers else { return try await waitForEdit(of: task) }
        try await controller.initializeState(of: task)
        if controller.units.areVersion1 { try await controller.units.update(to: task) }
        let state = try await controller.send(startsArmed ? .triggerArmed : .check, to: task).state
        let (events, continuation) = AsyncStream.makeStream(of: TaskEvent.self)
        let monitor = try await makeMonitor(for: task, lastFiring: state.lastFiring, events: continuation)
        defer { monitor.stop() }
        onStart()
        let runCompletions = try? await controller.context.runStore().completions(of: name.resourceName)
        try await withThrowingTaskGroup(of: Void.self) { group in
            defer { group.cancelAll() }
            group.addTask { try await waitForEdit(of: task) }
            group.addTask {
                while true { continuation.yield(.triggerFired(try await monitor.waitForFiring())) }
            }
            group.addTask {
                for await event in events {
                    _ = try await Task { try await controller.send(event, to: task) }.value
                }
            }
            group.addTask {
                if let runCompletions { for await _ in runCompletions { monitor.reevaluate() } }
                try await Promise<Void>().valueUnlessCancelled
            }
            try await group.next()
        }
    }

    private func makeMonitor(
        for task: SavedTask, lastFiring: TaskState.Firing?, events: AsyncStream<TaskEvent>.Continuation
    ) async throws -> TriggerMonitor {
        let taskContext = try await environmentLoader.load(task).context.validatingBeforeExec {
            _ = try TaskEnvironment(of: task, in: controller.context)
        }
        try await task.validateConditions(in: taskContext)
        let lastKind = Locked<Verdict.Kind?>(nil)
        return try await TriggerMonitor(
            task.makePlan(withTriggers: true), in: taskContext, resumeWindow: resumeWindow,
            lastFiring: lastFiring
        ) { report in
            let kind = report.verdict.kind
            if kind != .satisfied { console.handle(.waiting(report)) }
            guard lastKind.withLock({ exchange(&$0, with: kind) }) != kind else { return }
            let error = kind == .unknown ? report.verdict.reason.truncatingMiddle(to: 500) : nil
            events.yield(.triggerErrorChanged(error))
            if kind == .unmet || kind == .refused { events.yield(.triggerArmed) }
        }
    }

    /// Waits until the file's settings differ from those of `task` or, if `task` is `nil`, until the file loads.
    private func waitForEdit(of task: SavedTask?) async throws {
        try await controller.store.waitForEdit(of: name) { loaded in
            let current = try? loaded.get()
            guard let task else { return current == nil }
            return current?.hasSameSettings(as: task) == true
        }
    }

    private func report(_ error: any Error) async {
        console.printError("\(error)")
        controller.recordFailure(error)
        await controller.notifier.report("cannot watch its trigger", because: error)
    }
}
