import Glibc
@_spi(Providers) import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// The directory that holds Proviso's generated units.
package struct UnitDirectory: Sendable {
    package let manager: ServiceManager
    let templates: UnitTemplates
    private let scope: RuntimeScope
    private let path: String

    /// Opens the unit directory of the scope of `context`.
    package init(in context: RunContext) throws {
        scope = context.scope
        path = try context.directories.units()
        manager = ServiceManager(scope)
        templates = UnitTemplates(
            scope: scope, directories: context.directories, program: try CurrentExecutable.path())
    }

    /// The names of the tasks that have a unit, even if their task file has been deleted.
    package var taskNames: Set<TaskName> {
        get throws { Set(try Directory.list(path).compactMap(TaskUnitNames.taskName)) }
    }

    /// Returns whether the unit file or one of its `.wants` symlinks exists. A symlink can outlast a manually deleted
    /// file.
    func contains(_ unit: String) -> Bool {
        entries(of: unit).contains { faccessat(AT_FDCWD, $0, F_OK, AT_SYMLINK_NOFOLLOW) == 0 }
    }

    /// Returns the path of the unit file, followed by the paths of its possible `.wants` symlinks.
    private func entries(of unit: String) -> [String] {
        ["", "timers.target.wants/", "\(templates.startupTarget).wants/"].map { "\(path)/\($0)\(unit)" }
    }

    func text(of unit: String) -> String? { FileDescriptor.text(of: "\(path)/\(unit)") }

    func modificationTime(of unit: String) -> Duration? {
        ProvisoSystem.modificationTime(of: "\(path)/\(unit)")
    }

    /// Returns the entries of `units` (contents by unit name) whose file is missing or has different contents.
    func outdatedUnits(_ units: [String: String]) -> [String: String] {
        units.filter { text(of: $0) != $1.trimmed }
    }

    /// Runs `body` under the lock that serializes unit changes across processes, because tasks share some units.
    func withLock<Result>(_ body: () async throws -> Result) async throws -> Result {
        let lock = try await FileLock(scope == .system ? "system task units" : "task units").acquire()
        defer { withExtendedLifetime(lock) {} }
        return try await body()
    }

    /// Writes the unit files in `units` (contents by unit name).
    func write(_ units: [String: String]) throws {
        for (unit, text) in units {
            try FileDescriptor.writeAtomically(text.utf8, to: "\(path)/\(unit)", isDurable: true)
            if scope == .system { chmod("\(path)/\(unit)", 0o644) }
        }
    }

    /// Stops and deletes the installed units among `candidates`. Units in `keptRunning` are deleted but not stopped.
    func remove(_ candidates: [String], keepingRunning keptRunning: [String] = []) async throws {
        let units = candidates.filter(contains)
        guard !units.isEmpty else { return }
        let isReachable = await manager.isRunning
        let unitsToStop = units.filter { !keptRunning.contains($0) }
        if isReachable {
            let unitsWithFiles = unitsToStop.filter { text(of: $0) != nil }
            if !unitsWithFiles.isEmpty { try await manager.runSystemctl(["stop"] + unitsWithFiles) }
            // Ignore errors, because a unit without a file stays loaded only until the next `daemon-reload`.
            for unit in unitsToStop where !unitsWithFiles.contains(unit) {
                try? await manager.runSystemctl("stop", unit)
            }
            for timer in unitsToStop where timer.hasSuffix(".timer") {
                try? await manager.runSystemctl("clean", "--what=state", timer)
            }
        }
        for entry in units.flatMap(entries) { unlink(entry) }
        guard isReachable else { return }
        try? await manager.runSystemctl(["reset-failed"] + units)
        try await manager.runSystemctl("daemon-reload")
    }
}
