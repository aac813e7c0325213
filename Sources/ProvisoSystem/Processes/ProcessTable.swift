import Glibc
import Proviso

extension ProcessStatus {
    /// Every process that is visible in `/proc`, except zombies.
    package static var all: [ProcessStatus] { allIncludingZombies.filter { !$0.hasExited } }

    /// Every process that is visible in `/proc`.
    static var allIncludingZombies: [ProcessStatus] { pids.compactMap(ProcessStatus.init) }

    static var pids: [pid_t] { ((try? Directory.list("/proc")) ?? []).compactMap { pid_t($0) } }
}

extension [ProcessStatus] {
    /// Returns the processes that satisfy `isRoot` and their descendants, sorted by start time.
    package func descendants(of isRoot: (ProcessStatus) -> Bool) -> [ProcessStatus] {
        let children = Dictionary(grouping: self, by: \.parentPID)
        var stack = filter(isRoot)
        var visited: [pid_t: ProcessStatus] = [:]
        while let process = stack.popLast() {
            if visited.updateValue(process, forKey: process.pid) == nil {
                stack += children[process.pid] ?? []
            }
        }
        return visited.values.sorted { ($0.startTime, $0.pid) < ($1.startTime, $1.pid) }
    }
}
