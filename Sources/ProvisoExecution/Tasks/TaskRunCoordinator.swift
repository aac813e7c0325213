import Glibc
@_spi(Providers) import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// Runs a task in this process: once for `proviso start`, or in its service for as long as it is due.
package struct TaskRunCoordinator: Sendable {
    private let session: TaskSession

    /// Creates a coordinator for the task `name`, and installs this process's signal handlers.
    ///
    /// - Parameters:
    ///   - name: The task to run.
    ///   - context: The context of the task's scope.
    ///   - console: The destination of progress and error messages.
    ///   - isInUnit: Whether systemd started this process for the task.
    package init(_ name: TaskName, in context: RunContext, console: any RunConsole, isInUnit: Bool) throws {
        session = try TaskSession(name, in: context, console: console, isInUnit: isInUnit)
    }

    private init(session: TaskSession) { self.session = session }

    /// Runs the task for the user in the system service's start message on standard input, and sends that user the
    /// result.
    package static func startForInitiator(_ name: TaskName, in context: RunContext, console: any RunConsole)
        async throws -> ExitStatus
    {
        let initiator = try await InitiatorConnection(context.registry)
        console.printError("\(initiator.user.name) (user \(initiator.user.uid)) has asked for \(name)")
        let result = await Task {
            let session = try TaskSession(
                name, in: context, console: console, initiator: initiator, isInUnit: true)
            return try await TaskRunCoordinator(session: session).start()
        }.result
        initiator.report(result)
        return try result.get()
    }

    private var controller: TaskStateController { session.controller }
    private var name: TaskName { controller.name }
    private var context: RunContext { session.context }

    /// Runs the task once, unless a run is already in progress. Returns the exit status for this process.
    package func start() async throws -> ExitStatus {
        var task = try await loadTask()
        let claim = try name.instanceLock(in: context.scope).claim(ConditionContext())
        defer { withExtendedLifetime(claim) {} }
        if case .lost = claim {
            let outcome =
                try name.alreadyRunningOutcome(in: context)
                ?? .alreadyRunning("\(name) is in progress already")
            await session.executor.console.finish(outcome)
            session.initiator?.finish(outcome)
            return outcome.exitStatus(blockedStatus: nil)
        }
        while true {
            let transition = try await controller.send(.runBegan(.manual), to: task)
            let run = try TaskRun(task, due: nil, in: session)
            let (outcome, status) = try await run.perform(checkingStalenessAt: transition.wakeup)
            guard outcome == .superseded, session.initiator == nil, session.store.contains(name) else {
                return status
            }
            task = try await loadTask()
        }
    }

    /// Performs due runs until the task is no longer due. Returns the exit status of the last run.
    ///
    /// A service start that Proviso did not dispatch, such as `systemctl start`, makes the task due.
    package func runWhileDue() async throws -> ExitStatus {
        var task = try await loadTask()
        try await controller.initializeState(of: task)
        do { try await controller.units.update(to: task) } catch {
            session.executor.console.printError("cannot update the units of \(name): \(error)")
        }
        try await controller.send(.serviceStarted, to: task)
        var status = ExitStatus.exited(0)
        // Wait for any manual start, which either clears the due run or leaves it to this process.
        let instanceLock = try name.instanceLock(in: context.scope)
        guard let lock = try await session.signals.runUntilTerminated(instanceLock.acquire) else {
            return .killed(signal: await session.signals.terminationSignal.value)
        }
        defer { withExtendedLifetime(lock) {} }
        while session.signals.terminationSignal.current == nil, session.store.contains(name) {
            task = try await loadTask()
            guard let due = try await controller.send(.runBegan(.service), to: task).state.due else { break }
            status = try await TaskRun(task, due: due, in: session).perform(checkingStalenessAt: nil).status
        }
        return status
    }

    /// The entry point of a service that version 0.2.0 generated, which its timer activates directly.
    package func runFromVersion1Timer() async throws -> ExitStatus {
        // That service uses systemd's default, `IgnoreSIGPIPE=yes`.
        signal(SIGPIPE, SIG_DFL)
        guard try await loadTask().file[.every] != nil else {
            let command = name.commandLine("task enable", in: context.scope)
            session.executor.console.printError("not run: the task no longer has this timer; run \(command)")
            return .exited(ExitCode.unmet.rawValue)
        }
        return try await runWhileDue()
    }

    /// Loads the task. An error is recorded and rethrown. In the task's service it is also sent as a notification,
    /// because standard error goes only to the journal.
    private func loadTask() async throws -> SavedTask {
        do {
            guard let initiator = session.initiator else { return try controller.loadTask() }
            return try initiator.requireUnchanged(try? session.store.load(name))
        } catch {
            controller.recordFailure(error, initiator: session.initiator?.user)
            if session.isInUnit, session.initiator == nil {
                await controller.notifier.report("failed", because: error)
            }
            throw error
        }
    }
}
