import CProviso
import Glibc
import Proviso

/// The processes of a ``Subprocess``: its process group, every process that has its parent-death pipe open, and their
/// descendants.
///
/// Subprocesses are frequent and short-lived, so they have no subreaper. `/proc` is scanned only when one must be
/// terminated or may have left descendants.
final class SubprocessScope: SignalBasedScope {
    private let processGroupID: pid_t?
    /// The target of a `/proc/PID/fd` link to the parent-death pipe.
    private let pipeLinkTarget: String?
    private let minStartTime: UInt64
    /// The start times of the members at the last scan, by pid, so that a process remains a member when it is orphaned.
    private let knownStartTimes: Locked<[pid_t: UInt64]>

    init(root: pid_t, isGroupLeader: Bool, parentDeathPipe: FileDescriptor) {
        let startTime = ProcessStatus(pid: root)?.startTime
        processGroupID = isGroupLeader ? root : nil
        pipeLinkTarget = parentDeathPipe.inode.map { "pipe:[\($0)]" }
        minStartTime = startTime ?? 0
        knownStartTimes = Locked(startTime.map { [root: $0] } ?? [:])
    }

    var members: [pid_t] {
        let startTimes = knownStartTimes.current
        let processes = ProcessStatus.all.filter { $0.startTime >= minStartTime }.descendants {
            startTimes[$0.pid] == $0.startTime || $0.processGroup == processGroupID
                || holdsParentDeathPipe($0.pid)
        }
        knownStartTimes.withLock {
            $0 = Dictionary(uniqueKeysWithValues: processes.map { ($0.pid, $0.startTime) })
        }
        return processes.map(\.pid)
    }

    private func holdsParentDeathPipe(_ pid: pid_t) -> Bool {
        pipeLinkTarget != nil
            && linkTarget(of: "/proc/\(pid)/fd/\(PROVISO_PARENT_DEATH_FD)") == pipeLinkTarget
    }
}
