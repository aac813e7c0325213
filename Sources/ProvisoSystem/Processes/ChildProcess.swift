import CProviso
import Glibc
import Proviso

/// A child process. It is reaped when it exits, whether or not a caller waits for it.
package final class ChildProcess: Sendable {
    private static let unreaped: Locked<Set<pid_t>> = Locked([])

    /// How long ``tearDown(grace:)`` waits after SIGKILL, which does not end a wait for a FUSE server's reply.
    private static let killTimeout: Duration = .seconds(1)

    package let pid: pid_t
    /// The child and its descendants, if it is a ``Subprocess``.
    let scope: SubprocessScope?
    private let handle: ProcessHandle
    private let status: Promise<ExitStatus> = Promise()
    /// The write end of the parent-death pipe. Closing it signals the child.
    private let parentDeathPipe: FileDescriptor?
    private let pendingSpawn: PendingSpawn?
    private let launchError: Locked<(any Error)?> = Locked(nil)

    /// Spawns a child from `configuration`, and blocks until its `exec` has completed.
    package convenience init(_ configuration: SpawnConfiguration) throws {
        var failure = proviso_spawn_error()
        let pid = try configuration.withCConfiguration { proviso_spawn($0, &failure) }
        guard pid > 0 else { throw configuration.makeError(failure) }
        try self.init(adopting: pid)
    }

    /// Takes over reaping the child `pid`. If no pidfd can be opened for it, this kills the child and throws.
    init(
        adopting pid: pid_t, scope: SubprocessScope? = nil, parentDeathPipe: FileDescriptor? = nil,
        pendingSpawn: PendingSpawn? = nil
    ) throws {
        do {
            handle = try ProcessHandle(pid: pid)
        } catch {
            kill(pid, SIGKILL)
            waitpid(pid, nil, 0)
            throw error
        }
        self.pid = pid
        self.parentDeathPipe = parentDeathPipe
        self.scope = scope
        self.pendingSpawn = pendingSpawn
        _ = Self.unreaped.withLock { $0.insert(pid) }
        Task { [handle, status] in
            try? await handle.waitForExit()
            var waitStatus: Int32 = 0
            // If the host program ignores SIGCHLD, the wait status is lost. That is reported as a failure.
            let hasStatus = (try? systemCall("wait") { waitpid(pid, &waitStatus, 0) }) == pid
            _ = Self.unreaped.withLock { $0.remove(pid) }
            status.fulfill(hasStatus ? ExitStatus(waitStatus: waitStatus) : .exited(255))
        }
    }

    /// The pids of the children that have an instance and have not been reaped.
    package static var unreapedPIDs: Set<pid_t> { unreaped.current }

    /// The exit status. Reading it waits for the child to exit, and ignores task cancellation.
    package var exitStatus: ExitStatus { get async { await status.value } }

    /// Whether any process still has the parent-death pipe open or is in the child's process group.
    var mayHaveDescendants: Bool { parentDeathPipe?.pollEvents(0) == 0 || kill(-pid, 0) == 0 }

    package func send(_ signal: Int32) { handle.send(signal) }

    /// Waits for the child to exit, and returns its status.
    ///
    /// - Throws: The launch error if the child could not execute its program, or `CancellationError`, which leaves it
    ///   running.
    package func wait() async throws -> ExitStatus {
        let result = try await status.valueUnlessCancelled
        try checkLaunchError()
        return result
    }

    /// Throws if the child has reported that it cannot execute its program.
    func checkLaunchError() throws {
        try launchError.withLock { error in
            error = error ?? pendingSpawn?.takeError()
            if let error { throw error }
        }
    }

    /// Terminates the child and its descendants: SIGTERM, a wait of up to `grace`, then SIGKILL. It ignores
    /// cancellation.
    ///
    /// A process that survives SIGKILL, because it is blocked in the kernel, is reaped whenever it exits.
    func tearDown(grace: Duration) async {
        await Task {
            let clock = OperationClock.system
            // Before its `exec`, the child has nothing to clean up.
            let grace = pendingSpawn?.isInProgress == true ? .zero : grace
            guard await scope?.terminate(grace: grace, killTimeout: Self.killTimeout) != false else { return }
            _ = try? await clock.limit(to: Self.killTimeout) { try await self.status.valueUnlessCancelled }
        }.value
    }
}
