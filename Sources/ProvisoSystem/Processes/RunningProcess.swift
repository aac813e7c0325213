import Glibc
import Proviso

/// A live process of any user.
@_spi(Providers) public struct RunningProcess: Sendable {
    /// The length in bytes to which the kernel truncates a process name (`comm`).
    private static let maxNameLength: Int = 15

    let status: ProcessStatus

    /// The process id.
    public var pid: Int32 { status.pid }

    /// Whether other users' processes are hidden from this one, as `hidepid` and `ProtectProc=` do.
    public static var isListRestricted: Bool { ProcessStatus(pid: 1) == nil }

    /// The current time in clock ticks since boot, the unit of a ``Subject``'s start time.
    public static var currentTicks: UInt64 {
        UInt64(Timers.now / .seconds(1) * Double(sysconf(Int32(_SC_CLK_TCK))))
    }

    /// Returns every live process except this one, the children that it spawned through this module, and their
    /// descendants.
    ///
    /// If `subject` is another process, it is excluded too, with the children that it started after `time` and their
    /// descendants.
    public static func all(excluding subject: Subject, since time: UInt64) -> [RunningProcess] {
        let processes = ProcessStatus.all
        let children = ChildProcess.unreapedPIDs
        let isClient = subject.pid != getpid()
        let descendants = processes.descendants {
            children.contains($0.pid) || (isClient && $0.parentPID == subject.pid && $0.startTime > time)
        }
        let excluded = Set(descendants.map(\.pid) + [getpid(), subject.pid])
        return processes.filter { !excluded.contains($0.pid) }.map(RunningProcess.init)
    }

    /// Returns every live process whose effective user is `uid`.
    public static func all(of uid: UInt32) -> [RunningProcess] {
        ProcessStatus.pids.filter { Directory.owner(of: "/proc/\($0)") == uid }
            .compactMap(ProcessStatus.init).filter { !$0.hasExited }.map(RunningProcess.init)
    }

    /// The process name, restored from the command line if it was truncated, and the executable's file name. It may
    /// block.
    public var names: [String] {
        let fileName = { (path: RawPath) in path.components.last?.description }
        let executable = RawPath("/proc/\(pid)/exe").linkTarget.flatMap(fileName)
        let executableNames = executable.map { [$0.replacing(" (deleted)", with: "")] } ?? []
        guard status.name.utf8.count >= Self.maxNameLength else { return [status.name] + executableNames }
        // Truncation may have split a UTF-8 sequence. A script's name follows its interpreter and at most one option.
        let namePrefix = status.name.replacing("\u{FFFD}", with: "").utf8
        let commandLine = (try? FileDescriptor.contents(of: "/proc/\(pid)/cmdline", limit: 0)) ?? []
        let fullNames = commandLine.split(separator: 0).prefix(3).compactMap { fileName(RawPath($0)) }
            .filter { $0.utf8.starts(with: namePrefix) }
        return (fullNames.isEmpty ? [status.name] : fullNames) + executableNames
    }

    /// Waits until the process has exited, or throws `CancellationError`.
    public func waitForExit() async throws {
        try await ProcessHandle(pid: pid, startTime: status.startTime)?.waitForExit()
    }
}
