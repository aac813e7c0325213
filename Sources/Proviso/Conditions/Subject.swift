import Glibc

/// The process on whose behalf conditions are evaluated.
public struct Subject: Hashable, Sendable {
    /// The current process.
    public static let current: Subject =
        Subject(pid: getpid(), uid: getuid()) ?? Subject(pid: getpid(), startTime: 0, uid: getuid())

    /// The process ID.
    public let pid: Int32
    /// The start time of the process in clock ticks since boot, from `/proc/PID/stat`.
    public let startTime: UInt64
    /// The user ID of the process.
    public let uid: UInt32

    /// Creates a subject for a process whose start time is known.
    public init(pid: Int32, startTime: UInt64, uid: UInt32) {
        self.pid = pid
        self.startTime = startTime
        self.uid = uid
    }

    /// Reads the start time of `pid` from `/proc`. Returns `nil` if there is no such process.
    public init?(pid: Int32, uid: UInt32) {
        guard let status = ProcessStatus(pid: pid) else { return nil }
        self.init(pid: pid, startTime: status.startTime, uid: uid)
    }

    /// The process name, or `nil` if the process has exited.
    public var programName: String? { status?.name }

    /// The parent process, which is assumed to have the same ``uid``.
    public var parent: Subject? { status.flatMap { Subject(pid: $0.parentPID, uid: uid) } }

    /// Whether the current process is in the foreground process group of the subject's controlling terminal, and can
    /// therefore prompt on it.
    public var isAtOurTerminal: Bool {
        guard let currentStatus = Self.current.status, currentStatus.terminal != 0 else { return false }
        return currentStatus.foregroundGroup == currentStatus.processGroup
            && status?.terminal == currentStatus.terminal
    }

    /// The contents of `/proc/PID/stat`, or `nil` if the process has exited or its PID has been reused.
    package var status: ProcessStatus? {
        ProcessStatus(pid: pid).flatMap { $0.startTime == startTime && !$0.hasExited ? $0 : nil }
    }
}
