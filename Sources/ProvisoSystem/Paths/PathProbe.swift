import CProviso
import Glibc
import Proviso

/// A child process that accesses a path on a file system whose server may hang.
///
/// A thread cannot do this: once a FUSE server has read a request, not even SIGKILL ends the wait for the reply, and
/// a process cannot exit before its threads have.
struct PathProbe: Hashable, Sendable {
    /// A probe that is still blocked is reused, so that repeated checks do not accumulate processes.
    private static let processes: Locked<[PathProbe: ChildProcess]> = Locked([:])

    let path: String
    /// The mount that could block. A probe that is blocked on an earlier mount at `path` is not reused.
    let mountID: UInt64
    /// Whether to trigger an automount point at the end of `path`. One before the end is always triggered.
    let triggersAutomount: Bool

    /// Returns the `errno` of the access, 0 on success, or `nil` as soon as the mount leaves the mount table.
    ///
    /// It has no timeout, but can always be cancelled.
    func run() async throws -> Int32? {
        let process = try startProcess()
        let mountEvents = try FileEvents.mountChanges()
        return try await withThrowingTaskGroup(of: Int32?.self) { group in
            defer { group.cancelAll() }
            group.addTask {
                guard case .exited(let code) = try await process.wait() else {
                    throw ProvisoError(.timedOut, "its file server does not respond")
                }
                return code
            }
            group.addTask {
                var events = mountEvents.makeAsyncIterator()
                while try MountTable.current().mounts.contains(where: { $0.id == mountID }) {
                    guard await events.next() != nil else { throw CancellationError() }
                }
                return nil
            }
            return try await group.next() ?? nil
        }
    }

    private func startProcess() throws -> ChildProcess {
        try Self.processes.withLock { processes in
            let runningPIDs = ChildProcess.unreapedPIDs
            processes = processes.filter { runningPIDs.contains($1.pid) }
            if let process = processes[self] { return process }
            let pid = try systemCall("start a process") { proviso_probe_path(path, triggersAutomount) }
            let process = try ChildProcess(adopting: pid)
            processes[self] = process
            return process
        }
    }
}
