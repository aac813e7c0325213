import CProviso
import Glibc
import Proviso

/// A command and its descendants, under a ``SubreaperProcess`` or, if that is killed, under this process.
///
/// It makes this process a subreaper too, so only an executable may use it, and must call ``reapOrphans()`` on SIGCHLD.
package final class ProcessTree: Sendable {
    /// The state changes of the command and its descendants. `commandExited` is emitted only once.
    package let events: AsyncStream<SubreaperProcess.ChildEvent>
    private let continuation: AsyncStream<SubreaperProcess.ChildEvent>.Continuation
    private let subreaper: SubreaperProcess
    /// The children that this process had before the command started, which are not part of the tree.
    private let preexistingChildren: Set<pid_t>
    private let hasSubreaper: Locked<Bool> = Locked(true)
    private let hasCommandExited: Locked<Bool> = Locked(false)

    /// Spawns the command under a new subreaper, and blocks until its `exec` has completed.
    package init(_ configuration: SpawnConfiguration, policy: SubreaperProcess.ParentDeathPolicy) throws {
        proviso_set_child_subreaper()
        // Listed first: if the subreaper is killed at once, the command's orphans become children of this process.
        preexistingChildren = Set(ProcessStatus.children(of: getpid()))
        subreaper = try SubreaperProcess(configuration, policy: policy)
        (events, continuation) = AsyncStream.makeStream()
        Task { await forwardEvents() }
    }

    package var commandPID: pid_t { subreaper.commandPID }
    package var subreaperPID: pid_t { subreaper.process.pid }
    package var scope: any ProcessScope {
        subreaper.scope {
            self.hasSubreaper.current
                ? self.subreaper.children
                : Self.adoptedChildren.filter { !self.preexistingChildren.contains($0) }
        }
    }

    /// Sends `signal` to the command, unless it has exited. `includingGroup` applies only if it leads a process group.
    package func signalCommand(_ signal: Int32, includingGroup: Bool) {
        guard !hasCommandExited.current else { return }
        kill(includingGroup && getpgid(commandPID) == commandPID ? -commandPID : commandPID, signal)
    }

    /// Makes the subreaper kill the workload if this process dies.
    package func enableKillOnParentDeath() { subreaper.enableKillOnParentDeath() }

    /// Terminates the subreaper. Any remaining descendants keep running.
    package func terminateSubreaper() async { await subreaper.terminate() }

    /// Reaps the orphans that this process has adopted, including those of a ``Subprocess``. Call it on SIGCHLD.
    ///
    /// If the subreaper has been killed, this also emits the events that it would have sent.
    package func reapOrphans() {
        let hasSubreaper = self.hasSubreaper.current
        // A command that stops its process group also stops the subreaper, which must run to report that.
        if hasSubreaper, ProcessStatus(pid: subreaperPID)?.isStopped == true {
            subreaper.process.send(SIGCONT)
        }
        for pid in Self.adoptedChildren where !hasSubreaper || pid != commandPID {
            var status: Int32 = 0
            guard waitpid(pid, &status, WNOHANG | WUNTRACED | WCONTINUED) == pid, !hasSubreaper
            else { continue }
            if proviso_wifcontinued(status) {
                emit(.continued)
            } else if pid == commandPID, proviso_wifstopped(status) {
                emit(.commandStopped(signal: proviso_wstopsig(status)))
            } else if pid == commandPID {
                emit(.commandExited(ExitStatus(waitStatus: status)))
            }
        }
        guard !hasSubreaper, Self.adoptedChildren.allSatisfy(preexistingChildren.contains) else { return }
        // The subreaper may have reaped the command and been killed before it reported the status.
        emit(.commandExited(.killed(signal: SIGKILL)))
        emit(.allExited)
    }

    /// Reaps adopted orphans, such as the daemons of an earlier command. Call it on SIGCHLD while no command runs.
    package static func reapOrphans() { for pid in adoptedChildren { waitpid(pid, nil, WNOHANG) } }

    /// The children of this process that no ``ChildProcess`` reaps.
    private static var adoptedChildren: [pid_t] {
        let trackedPIDs = ChildProcess.unreapedPIDs
        return ProcessStatus.children(of: getpid()).filter { !trackedPIDs.contains($0) }
    }

    /// Forwards the subreaper's events, and takes over reaping if the subreaper is killed.
    private func forwardEvents() async {
        while let event = try? await subreaper.nextEvent() {
            emit(event)
            if case .allExited = event { return }
        }
        _ = await subreaper.process.exitStatus
        hasSubreaper.withLock { $0 = false }
        reapOrphans()
        emit(.continued)
    }

    private func emit(_ event: SubreaperProcess.ChildEvent) {
        if case .commandExited = event {
            guard !hasCommandExited.current else { return }
            hasCommandExited.withLock { $0 = true }
        }
        continuation.yield(event)
    }
}
