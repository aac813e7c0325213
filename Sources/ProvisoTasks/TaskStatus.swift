import FoundationEssentials
@_spi(Providers) import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// The status of a task, as `proviso task list` shows it. The property names are JSON keys.
package struct TaskStatus: Encodable, Sendable {
    /// The state of the active run (the first four cases) or, if there is none, of the task.
    package enum State: String, Encodable, Sendable {
        case waiting, asking, running, paused
        case due, scheduled, watching, disabled, manual, broken
    }

    package let name: String
    package private(set) var description: String?
    package private(set) var allow: AllowedUsers?
    package private(set) var state: State = .broken
    /// The reason that the task is waiting or broken, or a description of its triggers.
    package private(set) var detail: String?
    package private(set) var lastSuccess: Date?
    package private(set) var lastRun: RunRecord?
    package private(set) var nextRun: Date?
    package private(set) var stale: Bool = false

    /// Loads and validates the task named `fileName`. Any error results in the `broken` state.
    private init(ofFile fileName: String, in context: RunContext) async {
        name = fileName.lowercased()
        do {
            let taskName = try TaskName(fileName)
            try await readHistory(of: taskName, in: context)
            let store = try TaskStore(in: context)
            guard store.contains(taskName) else {
                throw ProvisoError(
                    .notFound,
                    "its file is missing; restore \(store.defaultPath(of: taskName).controlEscaped), or run \(taskName.commandLine("task remove", in: context.scope))"
                )
            }
            let task = try store.load(taskName)
            try await readState(of: task, in: context)
            if !isInProgress { try await task.validate(in: context) }
        } catch {
            state = .broken
            detail = "\(error)"
        }
    }

    /// Reads the status of `task` without validating its conditions, so that no plugin runs.
    package init(of task: SavedTask, in context: RunContext) async {
        name = task.name.description
        do {
            try await readHistory(of: task.name, in: context)
            try await readState(of: task, in: context)
        } catch {
            detail = "\(error)"
        }
    }

    /// Returns the status of every task, sorted by name, including one whose file was deleted but whose units remain.
    package static func loadAll(in context: RunContext) async throws -> [TaskStatus] {
        let fileNames = try TaskStore(in: context).names
        let orphans = try Set(UnitDirectory(in: context).taskNames.map(\.description)).subtracting(
            fileNames.map { $0.lowercased() })
        let queue = AsyncOperationQueue(maxConcurrent: 32)
        let handles = (fileNames + orphans).sorted().map { name in
            queue.add { await TaskStatus(ofFile: name, in: context) }
        }
        var statuses: [TaskStatus] = []
        for handle in handles { statuses.append(try await handle.value) }
        return statuses
    }

    private var isInProgress: Bool { RunRecord.State(rawValue: state.rawValue) != nil }

    /// Reads the run history and the timer, which are available even if the task file is unreadable.
    private mutating func readHistory(of task: TaskName, in context: RunContext) async throws {
        let summary = try context.runStore().summary(of: task.resourceName)
        lastSuccess = summary.lastSuccess
        lastRun = summary.lastRun
        nextRun = try await TaskUnits(of: task, in: context).nextRun
        guard let run = summary.activeRun else { return }
        state = State(rawValue: run.state.rawValue) ?? .broken
        detail = run.detail
    }

    /// Reads the state file and the units to set `stale` and, if no run is active, `state` and `detail`.
    private mutating func readState(of task: SavedTask, in context: RunContext) async throws {
        allow = task.allowedUsers
        description = task.description
        let units = try TaskUnits(of: task.name, in: context)
        let loaded = Result { try TaskStateFile(task.name.resourceName, in: context.directories).load() }
        var taskState = (try? loaded.get()) ?? TaskState()
        let rules = try task.makeRules(isEnabled: units.isEnabled)
        if case .afterLastSuccess = rules.staleness, taskState.firstRun == nil {
            taskState.firstRun = try context.runStore().stalenessState(of: task.name.resourceName)?.firstRun
        }
        var observations = TaskObservations(now: Date())
        observations.lastSuccess = lastSuccess
        stale = TaskStateMachine(state: taskState, rules: rules, observations: observations).isStale
        guard !isInProgress else { return }
        let enableCommand = task.name.commandLine("task enable", in: context.scope)
        let manager = ServiceManager(context.scope)
        if units.isEnabled, try !units.match(task) {
            detail = "its schedule or trigger has been edited; \(enableCommand) applies the change"
        } else if !task.isAutomatic {
            state = .manual
        } else if !units.isEnabled {
            state = .disabled
        } else if case .failure(let error) = loaded {
            detail = "\(error); \(enableCommand) rebuilds it"
        } else if task.hasTriggers, await !units.isTriggerActive, await manager.isOnBus {
            detail = "its trigger service is not running; \(enableCommand) restarts it"
        } else if let error = taskState.triggerError {
            detail = "its trigger is unknown: \(error)"
        } else if rules.calendar != nil, nextRun == nil, await !units.isTimerRunning, await manager.isOnBus {
            detail = "its timer has no next run; check its schedule, and run \(enableCommand)"
        } else if taskState.due != nil {
            state = .due
            detail =
                "its service is not running; the next \(context.scope == .user ? "login" : "boot") resumes it"
        } else {
            state = task.hasTriggers ? .watching : .scheduled
            let triggers = try task.makePlan(withTriggers: true).gate.triggers.clauses.flatMap(\.terms)
            let settings = triggers.map { "\($0.option.name) \($0.request.word)" }
            detail = settings.isEmpty ? nil : settings.joined(separator: " ")
        }
    }
}
