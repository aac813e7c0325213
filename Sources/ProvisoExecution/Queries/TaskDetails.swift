import ProvisoRunStore
import ProvisoRuns
import ProvisoTasks

/// A task's status, its settings and the current verdicts of its conditions. The property names are JSON keys.
package struct TaskDetails: Encodable {
    package let file: String
    package let overview: TaskStatus
    /// The key and the value of each setting.
    package let settings: [[String]]
    package let conditions: [ConditionRecord]

    /// Loads the task `name` and evaluates its conditions without prompting. Throws if the task is invalid.
    package init(of name: TaskName, in context: RunContext) async throws {
        let task = try TaskStore(in: context).load(name)
        try await task.validate(in: context)
        file = task.file.path
        overview = await TaskStatus(of: task, in: context)
        settings = task.file.settings.map { [$0.option.name, $0.value] }
        let loaded = try await TaskEnvironmentLoader(context: context, isInUnit: false).load(task)
        let reports = try await task.makePlan().gate.reports(in: loaded.context, for: .caller, clock: .system)
        let report = await reports.first { _ in true }
        conditions = report?.conditions.map(ConditionRecord.init) ?? []
    }
}
