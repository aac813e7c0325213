import Glibc

/// A workload in a dedicated cgroup, which can be frozen and killed regardless of the uids of its processes.
///
/// A process can be moved out of the cgroup, as by `systemd-run --scope` or snapd. It remains a descendant of the
/// subreaper, and is signaled individually.
struct ControlGroupScope: ProcessScope {
    /// The descendants that are no longer in the cgroup.
    private struct EscapedProcesses: SignalBasedScope {
        let scope: ControlGroupScope

        var members: [pid_t] {
            let descendants = scope.descendants.members
            let groupPIDs = Set(scope.group.processes)
            return descendants.filter { !groupPIDs.contains($0) }
        }
    }

    let group: ControlGroup
    let descendants: SubreaperScope

    private var escaped: EscapedProcesses { EscapedProcesses(scope: self) }

    var members: [pid_t] {
        var visited: Set<pid_t> = []
        // A process of another PID namespace is listed as 0.
        return (descendants.members + group.processes).filter { $0 > 0 && visited.insert($0).inserted }
    }

    func freeze() -> [pid_t] { group.set("freeze", to: 1) ? escaped.freeze() : descendants.freeze() }

    func waitUntilFrozen() async throws {
        try await group.waitUntilFrozen()
        try await escaped.waitUntilFrozen()
    }

    func thaw() {
        escaped.thaw()
        group.set("freeze", to: 0)
    }

    /// Falls back to signals if `cgroup.kill` is unavailable, as before Linux 5.14.
    func kill() -> [pid_t] { group.set("kill", to: 1) ? escaped.kill() : descendants.kill() }
}
