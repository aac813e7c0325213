import ProvisoRunStore
import ProvisoRuns
import ProvisoSystem
import ProvisoTaskProtocol
import ProvisoTasks

/// Reads and cancels named runs, for `status`, `log` and `cancel`.
package protocol RunRepository: Sendable {
    /// Whether this process reads the record files directly. If not, the system service returns only the user's own
    /// runs.
    var isLocal: Bool { get }

    func names() async throws -> [String]
    func activeRuns(named name: ResourceName?) async throws -> [RunStore.RecordResult]
    func log(named name: ResourceName?, limit: Int?) async throws -> [RunStore.RecordResult]
    /// Returns the latest stored output, or `nil` if there is none or the user may not read it.
    func output(of name: ResourceName) async throws -> [UInt8]?
    /// Cancels the runs named `name`, and returns whether there was one.
    func cancel(_ name: ResourceName) async throws -> Bool
}

extension StorageBackend {
    package func makeRunRepository(console: any RunConsole) throws -> any RunRepository {
        guard case .files(let context) = self else { return SystemServiceRunRepository() }
        return LocalRunRepository(context: context, store: try context.runStore(), console: console)
    }
}

/// A repository that reads the record files directly.
private struct LocalRunRepository: RunRepository {
    let isLocal: Bool = true
    let context: RunContext
    let store: RunStore
    let console: any RunConsole

    func names() throws -> [String] { try store.runNames() }

    func activeRuns(named name: ResourceName?) throws -> [RunStore.RecordResult] {
        try store.activeRunResults(named: name)
    }

    func log(named name: ResourceName?, limit: Int?) throws -> [RunStore.RecordResult] {
        try store.logRecords(named: name, limit: limit)
    }

    func output(of name: ResourceName) throws -> [UInt8]? { try store.output(of: name) }

    func cancel(_ name: ResourceName) async throws -> Bool {
        if try await store.cancelRuns(named: name) { return true }
        guard let task = try? TaskName(name.description) else { return false }
        return try await TaskLifecycle(task, in: context, console: console).cancelDueRun()
    }
}

/// A repository that queries the system service over D-Bus.
private struct SystemServiceRunRepository: RunRepository {
    let isLocal: Bool = false
    private let client: TaskClient = TaskClient()

    func names() async throws -> [String] { try await client.listTasks().map(\.name) }

    func activeRuns(named name: ResourceName?) async throws -> [RunStore.RecordResult] {
        try await fetchRuns(named: name).filter(\.state.isActive).map(RunStore.RecordResult.success)
    }

    func log(named name: ResourceName?, limit: Int?) async throws -> [RunStore.RecordResult] {
        let endedRuns = try await fetchRuns(named: name).filter { !$0.state.isActive }
        return endedRuns.logEntries(limit: limit, finalState: \.state).map(RunStore.RecordResult.success)
    }

    func output(of name: ResourceName) async throws -> [UInt8]? {
        let output = try await client.fetchLog(of: TaskName(name.description)).output
        return output.isEmpty ? nil : output
    }

    func cancel(_ name: ResourceName) async throws -> Bool {
        try await client.cancel(TaskName(name.description))
    }

    private func fetchRuns(named name: ResourceName?) async throws -> [RunRecord] {
        var runs: [RunRecord] = []
        let tasks = if let name { [name.description] } else { try await names() }
        for task in tasks { runs += try await client.fetchLog(of: TaskName(task)).runs }
        return runs.sorted { $0.ended ?? $0.requested < $1.ended ?? $1.requested }
    }
}
