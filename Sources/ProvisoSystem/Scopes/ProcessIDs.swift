import Glibc
@_spi(Providers) import Proviso

extension Sequence<pid_t> {
    /// Sends `signal` to each process. Returns the pids that failed with `EPERM`, such as those that run as root.
    @discardableResult
    package func send(_ signal: Int32) -> [pid_t] { filter { kill($0, signal) != 0 && errno == EPERM } }

    /// Waits until one of the processes has exited, or throws `CancellationError`.
    package func waitForFirstExit() async throws {
        try await withThrowingTaskGroup(of: Void.self) { group in
            defer { group.cancelAll() }
            for pid in self {
                group.addTask {
                    do { try await ProcessHandle(pid: pid).waitForExit() } catch is SystemError {
                        // The process has been reaped, or no descriptor is available for a pidfd.
                        try await OperationClock.system.sleep(for: .milliseconds(1))
                    }
                }
            }
            try await group.next()
        }
    }

    /// The live processes among these and their descendants, in breadth-first order.
    package var withDescendants: [pid_t] {
        let children = ProcessStatus.makeChildLookup()
        var visited: Set<pid_t> = []
        var pids = filter { visited.insert($0).inserted }
        var index = 0
        while index < pids.count {
            pids += children(pids[index]).filter { visited.insert($0).inserted }
            index += 1
        }
        return pids.filter(ProcessStatus.isAlive)
    }

    /// The names and pids of the first five processes for display, such as "rsync (pid 41), ssh (pid 42)".
    package var formattedNames: String {
        let pids = Array(self)
        let names = pids.prefix(5).map {
            "\(ProcessStatus(pid: $0)?.name.controlEscaped ?? "a process") (pid \($0))"
        }
        return names.joined(separator: ", ") + (pids.count > names.count ? " and more" : "")
    }
}

extension ProcessStatus {
    private static let kernelListsChildren: Bool = access("/proc/thread-self/children", R_OK) == 0

    /// Returns the pids of the children of `parent`, including zombies.
    package static func children(of parent: pid_t) -> [pid_t] { makeChildLookup()(parent) }

    /// Returns a function from a pid to its children.
    ///
    /// It reads `/proc/PID/task/TID/children`, which avoids scanning every process and includes children that `hidepid`
    /// hides. On a kernel without `CONFIG_PROC_CHILDREN`, it uses one snapshot of `/proc`.
    fileprivate static func makeChildLookup() -> (pid_t) -> [pid_t] {
        guard kernelListsChildren else {
            let children = Dictionary(grouping: allIncludingZombies, by: \.parentPID)
            return { children[$0]?.map(\.pid) ?? [] }
        }
        return { parent in
            ((try? Directory.list("/proc/\(parent)/task")) ?? []).flatMap {
                [pid_t](listedIn: "/proc/\(parent)/task/\($0)/children")
            }
        }
    }

    fileprivate static func isAlive(_ pid: pid_t) -> Bool {
        ProcessStatus(pid: pid).map { !$0.hasExited } ?? (getsid(pid) >= 0)
    }
}

extension [pid_t] {
    /// Reads the pids, separated by white space, in the file at `path`. An unreadable file gives an empty array.
    init(listedIn path: String) {
        let bytes = (try? FileDescriptor.contents(of: path, limit: .max)) ?? []
        let fields = bytes.split { $0 <= UInt8(ascii: " ") }
        self = fields.compactMap { pid_t(String(decoding: $0, as: UTF8.self)) }
    }
}
