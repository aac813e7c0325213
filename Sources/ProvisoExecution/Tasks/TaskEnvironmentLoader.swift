import FoundationEssentials
import Glibc
import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// Builds the same environment for a task regardless of how it was started: the task's variables, merged over the
/// service manager's current environment.
package final class TaskEnvironmentLoader: Sendable {
    /// The variables that a manual start inherits from its caller, because they identify the session and the terminal.
    private static let callerVariables: [String] =
        ["HOME", "USER", "LOGNAME", "TERM", "NO_COLOR", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"]
        + StandardDirectories.xdgVariables

    private let context: RunContext
    private let isInUnit: Bool
    /// The environment of this process if it runs in a user unit, and `nil` otherwise.
    private let unitEnvironment: [String: String]?
    /// The manager's variables when they were first read.
    private let initialManagerEnvironment: Promise<[String: String]> = Promise()

    /// Creates a loader. `isInUnit` is whether systemd started this process.
    package init(context: RunContext, isInUnit: Bool) {
        self.context = context
        self.isInUnit = isInUnit
        unitEnvironment = isInUnit && context.scope == .user ? ProcessInfo.processInfo.environment : nil
    }

    /// Loads the environment settings of `task`, and returns them with the resulting context. Also sets this process's
    /// umask and `TZ`.
    package func load(_ task: SavedTask) async throws -> (context: RunContext, settings: TaskEnvironment) {
        async let base = baseEnvironment()
        async let managerUmask = isInUnit ? nil : ServiceManager(context.scope).umask
        let settings = try await TaskEnvironment.load(of: task, in: context)
        let taskContext = settings.apply(to: context, base: await base)
        // Give the command the umask that it would have in its unit.
        if let mask = await managerUmask { umask(mask) }
        Self.adoptTimeZone(taskContext.environment?["TZ"])
        return (taskContext, settings)
    }

    /// Returns the environment `unit` with the manager's changes from `initial` to `current` applied.
    ///
    /// A variable whose value differs from `initial` was set by the unit or a drop-in, and is preserved.
    package static func updating(
        _ unit: [String: String], from initial: [String: String], to current: [String: String]
    ) -> [String: String] {
        current.merging(unit.filter { initial[$0.key] != $0.value }) { $1 }
    }

    private func baseEnvironment() async -> [String: String] {
        if let fixed = context.environment { return fixed }
        let manager = ServiceManager(context.scope)
        if let unitEnvironment {
            guard let current = await manager.environment else { return unitEnvironment }
            initialManagerEnvironment.fulfill(current)
            return Self.updating(unitEnvironment, from: await initialManagerEnvironment.value, to: current)
        }
        var environment = await manager.environment ?? [:]
        if environment["PATH"] == nil { environment["PATH"] = "/usr/local/bin:/usr/bin:/bin" }
        for name in Self.callerVariables { environment[name] = environmentValue(name) ?? environment[name] }
        return environment
    }

    /// Sets or unsets this process's `TZ`. `time:` conditions must use the task's time zone, and libc reads it only
    /// from `TZ`.
    private static func adoptTimeZone(_ zone: String?) {
        guard zone != environmentValue("TZ") else { return }
        _ = zone.map { setenv("TZ", $0, 1) } ?? unsetenv("TZ")
    }
}
