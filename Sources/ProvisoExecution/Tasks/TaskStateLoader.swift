import FoundationEssentials
import Proviso
import ProvisoRunStore
import ProvisoRuns
import ProvisoTasks

/// Reads a task's state file, and rebuilds the state if the file is missing or corrupt.
struct TaskStateLoader: Sendable {
    /// The loaded or rebuilt state.
    struct Result {
        var state: TaskState
        /// Whether `state` differs from the file and must be saved.
        var isRebuilt: Bool = false
        /// The error to report to the user if the file was corrupt or unexpectedly missing.
        var loadError: (any Error)?
    }

    let name: TaskName
    let context: RunContext
    let file: TaskStateFile

    func load(rules: TaskRules) throws -> Result {
        var result = Result(state: TaskState())
        do {
            if let state = try file.load() { return Result(state: state) }
        } catch {
            result.loadError = error
        }
        let store = try context.runStore()
        if rules.isEnabled {
            let units = try TaskUnits(of: name, in: context)
            // Version 0.2.0 had no state file, and never resumed a run.
            let hadState = !units.areVersion1
            let now = Date()
            result.state = TaskState(
                rebuildingFor: rules,
                latestRun: hadState ? store.latestRawRecord(named: name.resourceName) : nil,
                handledUntil: units.scheduleStart ?? now, now: now)
            if hadState, result.loadError == nil {
                result.loadError = ProvisoError(.notFound, "the state file \(file.path) is missing")
            }
        }
        if case .afterLastSuccess = rules.staleness, let legacy = store.stalenessState(of: name.resourceName)
        {
            result.state.firstRun = legacy.firstRun
            result.state.lastStaleReport = legacy.lastNotification
        }
        result.isRebuilt = result.loadError != nil || result.state != TaskState() || rules.isEnabled
        return result
    }
}
