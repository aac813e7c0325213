import Glibc
import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// Moves daemons that remain in a task's unit, such as a FUSE server, to a transient scope so that they outlive the
/// unit.
struct DaemonRelocator: Sendable {
    /// The maximum number of passes. Several may be needed, because a daemon can fork or exit during a move.
    private static let passLimit: Int = 5
    private static let moveTimeout: Duration = .seconds(5)

    let name: TaskName
    let scope: RuntimeScope

    /// Moves every other process out of this process's cgroup. Throws if any remains after the last pass.
    func relocate() async throws {
        guard Subject.current.unit?.hasPrefix("proviso-") == true, let group = ControlGroup(of: getpid())
        else { return }
        let findOtherPIDs: @Sendable () -> [pid_t] = { group.processes.filter { $0 > 0 && $0 != getpid() } }
        var lastError: (any Error)?
        for _ in 0..<Self.passLimit {
            let pids = findOtherPIDs()
            if pids.isEmpty { return }
            do {
                try await startScope(with: pids)
                // systemd moves them when it runs the queued job.
                try await OperationClock.system.limit(to: Self.moveTimeout) {
                    while findOtherPIDs().contains(where: pids.contains) {
                        try await OperationClock.system.sleep(for: .milliseconds(2))
                    }
                }
            } catch {
                lastError = error
            }
        }
        let remaining = findOtherPIDs()
        guard !remaining.isEmpty else { return }
        throw ProvisoError(
            .failed, "cannot move \(remaining.formattedNames) to a scope", underlying: lastError)
    }

    private func startScope(with pids: [pid_t]) async throws {
        try await ServiceManager(scope).startTransient(
            "proviso-daemon-\(name)", type: "scope",
            properties: [
                "Description": .string("Daemons of Proviso task \(name)"),
                "PIDs": .array(of: "u", pids.map { .uint32(UInt32($0)) }),
            ])
    }
}
