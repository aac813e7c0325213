import Glibc

/// The descendants of a subreaper, which adopts orphans, so that no process can escape.
///
/// It cannot stop a process of another user, and any process with permission to send SIGCONT can undo a freeze.
package struct SubreaperScope: SignalBasedScope {
    private let children: @Sendable () -> [pid_t]

    /// Creates a scope from `children`, which returns the subreaper's current children.
    package init(children: @escaping @Sendable () -> [pid_t]) { self.children = children }

    /// Returns a scope that also covers `cgroup`, or this scope if that is `nil`.
    func including(_ cgroup: ControlGroup?) -> any ProcessScope {
        cgroup.map { ControlGroupScope(group: $0, descendants: self) } ?? self
    }

    /// Rescans until the subreaper has no new children, because a process that exits during a scan reparents its
    /// children to the subreaper.
    package var members: [pid_t] {
        var roots: Set<pid_t> = []
        var pids: [pid_t] = []
        for _ in 0..<100 {
            let newRoots = children().filter { roots.insert($0).inserted }
            if newRoots.isEmpty { break }
            let visited = Set(pids)
            pids += newRoots.withDescendants.filter { !visited.contains($0) }
        }
        return pids
    }
}
