import Glibc
import Proviso

/// A cgroup in the unified (v2) hierarchy.
package struct ControlGroup: Sendable {
    private static let root: String = "/sys/fs/cgroup"
    private static let lastSerial: Locked<Int> = Locked(0)

    package let path: String

    package init(path: String) { self.path = path }

    /// Finds the cgroup of `pid`. Fails if `/proc/PID/cgroup` is unreadable or has no v2 entry.
    package init?(of pid: pid_t) {
        guard let name = Subject(pid: pid, startTime: 0, uid: 0).controlGroup else { return nil }
        path = Self.root + (name == "/" ? "" : name)
    }

    /// Creates a child of this process's cgroup, or returns `nil` if that is not writable. It is typically writable in
    /// a systemd unit, but not in a login session.
    static func makeChild() -> ControlGroup? {
        guard let parent = ControlGroup(of: getpid()), access(parent.path + "/cgroup.procs", W_OK) == 0
        else { return nil }
        let serial = lastSerial.withLock { serial in
            serial += 1
            return serial
        }
        let child = ControlGroup(path: "\(parent.path)/proviso-\(getpid())-\(serial)")
        return mkdir(child.path, 0o755) == 0 ? child : nil
    }

    /// The pids in this cgroup and its descendant cgroups.
    package var processes: [pid_t] {
        [pid_t](listedIn: path + "/cgroup.procs") + children.flatMap(\.processes)
    }

    var isFrozen: Bool { FileDescriptor.text(of: path + "/cgroup.events")?.contains("frozen 1") == true }

    /// Writes `value` to the interface file `cgroup.<attribute>`, and returns whether the write succeeded.
    @discardableResult
    func set(_ attribute: String, to value: Int32) -> Bool {
        (try? FileDescriptor(opening: "\(path)/cgroup.\(attribute)", flags: O_WRONLY).write("\(value)".utf8))
            != nil
    }

    func waitUntilFrozen() async throws {
        var changes = try FileDescriptor(opening: path + "/cgroup.events", flags: O_RDONLY).events(.priority)
            .makeAsyncIterator()
        while !isFrozen {
            guard await changes.next() != nil else { throw CancellationError() }
        }
    }

    /// Removes this cgroup and its descendants, after moving any remaining processes to this process's cgroup.
    package func remove() {
        guard rmdir(path) != 0, errno == EBUSY else { return }
        set("freeze", to: 0)
        for child in children { child.remove() }
        for pid in processes { ControlGroup(of: getpid())?.set("procs", to: pid) }
        rmdir(path)
    }

    private var children: [ControlGroup] {
        // A directory's link count is 2 plus the number of its subdirectories.
        guard let status = fileStatus(of: path), status.st_nlink > 2 else { return [] }
        return ((try? Directory.list(path)) ?? []).map { ControlGroup(path: "\(path)/\($0)") }
            .filter { access($0.path + "/cgroup.procs", F_OK) == 0 }
    }
}
