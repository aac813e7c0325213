import CProviso
import Glibc
@_spi(Providers) import Proviso

/// A forked process with `PR_SET_CHILD_SUBREAPER` that spawns a command and adopts its orphans, so that the whole
/// workload stays among its descendants.
///
/// If its parent is killed, it holds the command's locks until the command exits, or kills a workload that must not run
/// unsupervised. The command cannot hold the locks itself, because a daemon that it starts would inherit them.
package final class SubreaperProcess: Sendable {
    /// A state change of the command or its descendants.
    package enum ChildEvent: Sendable {
        case commandStopped(signal: Int32)
        case commandExited(ExitStatus)
        /// The command or an orphan was sent SIGCONT.
        case continued
        /// The command and all of its descendants have exited.
        case allExited
    }

    /// What the subreaper does if its parent dies.
    package struct ParentDeathPolicy: Sendable {
        /// The `argv` with which the subreaper re-executes this program to call ``runCleanup(arguments:)``. If it is
        /// empty, the subreaper exits instead.
        package var cleanupArguments: [String] = []
        /// Whether to kill the workload instead of waiting for the command to exit.
        package var killsWorkload: Bool = false
        /// The descriptors, such as those of locks, that stay open until the subreaper exits.
        package var retainedDescriptors: [FileDescriptor] = []

        package init() {}
    }

    /// The subreaper's process name. It is capitalized so that it survives `pkill -9 proviso` and can clean up.
    package static let processName: String = "Proviso-keeper"

    package let process: ChildProcess
    package let commandPID: pid_t
    private let cgroup: ControlGroup?
    private let channel: FileDescriptor

    /// Forks the subreaper and spawns the command, in a new cgroup if this process may create one.
    init(_ configuration: SpawnConfiguration, policy: ParentDeathPolicy = ParentDeathPolicy()) throws {
        let cgroup = ControlGroup.makeChild()
        do {
            (process, channel) = try Self.start(configuration, in: cgroup, policy)
            commandPID = try Self.waitForStart(of: configuration, by: process, on: channel)
        } catch {
            cgroup?.remove()
            throw error
        }
        self.cgroup = cgroup
    }

    /// Returns the scope of the workload. `children` returns those of its processes whose parent is a subreaper.
    func scope(children: @escaping @Sendable () -> [pid_t]) -> any ProcessScope {
        SubreaperScope(children: children).including(cgroup)
    }

    /// The pids of the subreaper's children, or an empty array once it has been reaped.
    package var children: [pid_t] {
        ChildProcess.unreapedPIDs.contains(process.pid) ? ProcessStatus.children(of: process.pid) : []
    }

    /// Waits for the next event. Returns `nil` if the subreaper has been killed.
    package func nextEvent() async throws -> ChildEvent? {
        let bytes: [UInt8]
        do {
            bytes = try await channel.read()
        } catch let error as SystemError where error.code == ECONNRESET {
            // If the subreaper exited with an unread request, `ECONNRESET` precedes its remaining messages.
            bytes = try await channel.read()
        }
        guard let report = Self.decodeReport(bytes) else { return nil }
        switch report.kind {
        case proviso_report_stopped: return .commandStopped(signal: report.value)
        case proviso_report_exited: return .commandExited(ExitStatus(waitStatus: report.value))
        case proviso_report_continued: return .continued
        default: return .allExited
        }
    }

    /// Makes the subreaper kill the workload if this process dies.
    package func enableKillOnParentDeath() {
        _ = send(channel.rawValue, [1] as [UInt8], 1, Int32(MSG_NOSIGNAL | MSG_DONTWAIT))
    }

    /// Kills and reaps the subreaper, and removes the cgroup. Any remaining descendants keep running.
    package func terminate() async {
        process.send(SIGKILL)
        cgroup?.remove()
        _ = await process.exitStatus
    }

    /// Removes the cgroup, after killing the workload if requested. It runs in the re-executed subreaper.
    ///
    /// - Parameter arguments: The arguments after ``ParentDeathPolicy/cleanupArguments``: "tidy" or "kill", and then
    ///   the path of the cgroup if there is one.
    package static func runCleanup(arguments: [String]) async throws {
        proviso_set_process_name(processName)
        let cgroup = arguments.dropFirst().first.map(ControlGroup.init(path:))
        defer { cgroup?.remove() }
        guard arguments.first == "kill" else { return }
        let scope = SubreaperScope { ProcessStatus.children(of: getpid()) }.including(cgroup)
        // A process that cannot be killed keeps this loop running, so the locks stay held until it exits.
        repeat { scope.kill() } while waitpid(-1, nil, 0) > 0
    }

    /// Forks the subreaper, and returns it with this process's end of the event socket.
    private static func start(
        _ configuration: SpawnConfiguration, in cgroup: ControlGroup?, _ policy: ParentDeathPolicy
    ) throws -> (ChildProcess, FileDescriptor) {
        let (parentSocket, childSocket) = try FileDescriptor.makeSocketPair()
        var configuration = configuration
        configuration.controlGroup = try cgroup.map {
            try FileDescriptor(opening: $0.path, flags: O_RDONLY | O_DIRECTORY)
        }
        let retained = ([childSocket] + policy.retainedDescriptors).map(\.rawValue).sorted()
        let cleanupCommands = ["tidy", "kill"].map {
            CStrings(policy.cleanupArguments + [$0] + [cgroup?.path].compactMap(\.self))
        }
        let pid = try configuration.withCConfiguration { command in
            retained.withUnsafeBufferPointer { retained in
                proviso_process_title.withName(processName) { title in
                    var options = proviso_subreaper_config(
                        title: title, command: command, channel: childSocket.rawValue,
                        retained: retained.baseAddress, retained_count: Int32(retained.count),
                        kills_workload: policy.killsWorkload,
                        cleanup_argv: policy.cleanupArguments.isEmpty ? nil : cleanupCommands[0].vector,
                        kill_argv: cleanupCommands[1].vector)
                    return proviso_start_subreaper(&options)
                }
            }
        }
        withExtendedLifetime((childSocket, cleanupCommands, policy)) {}
        guard pid > 0 else { throw SystemError("start a process", code: -pid) }
        return (try ChildProcess(adopting: pid), parentSocket)
    }

    /// Returns the command's pid. It blocks until the command's `exec` has completed.
    ///
    /// If `subreaper` is killed after it has forked the command, this succeeds, and ``nextEvent()`` returns `nil`.
    private static func waitForStart(
        of configuration: SpawnConfiguration, by subreaper: ChildProcess, on channel: FileDescriptor
    ) throws -> pid_t {
        var forkedPID: pid_t?
        while let report = try readStartReport(from: subreaper, on: channel) {
            switch report.kind {
            case proviso_report_forked: forkedPID = report.value
            case proviso_report_started: return report.value
            default:
                let isExec = report.kind == proviso_report_exec_failed
                throw configuration.makeError(proviso_spawn_error(code: report.value, is_exec_error: isExec))
            }
        }
        guard let forkedPID else {
            let program = configuration.programName.quoted
            throw ProvisoError(.subprocessFailed, "the subreaper was killed before it started \(program)")
        }
        return forkedPID
    }

    /// Blocks until `channel` has a report, or returns `nil` at end of file.
    ///
    /// The command can send SIGSTOP to `subreaper` before that has reported the start, so it is continued here.
    private static func readStartReport(from subreaper: ChildProcess, on channel: FileDescriptor) throws
        -> proviso_report?
    {
        let pollChannel = { channel.pollEvents(POLLIN, timeoutMilliseconds: 20) }
        while try systemCall("wait for the command to start", pollChannel) == 0 {
            if ProcessStatus(pid: subreaper.pid)?.isStopped == true { subreaper.send(SIGCONT) }
        }
        return decodeReport(try channel.readAvailable() ?? [])
    }

    private static func decodeReport(_ bytes: [UInt8]) -> proviso_report? {
        bytes.count == MemoryLayout<proviso_report>.size
            ? bytes.withUnsafeBytes { $0.loadUnaligned(as: proviso_report.self) } : nil
    }
}

extension proviso_process_title {
    /// Calls `body` with a title that consists of `name` and the location of this process's `argv` memory.
    static func withName(_ name: String, _ body: (proviso_process_title) -> pid_t) -> pid_t {
        let arguments = UnsafeBufferPointer(start: CommandLine.unsafeArgv, count: Int(CommandLine.argc))
            .compactMap(\.self)
        let first = arguments.first
        // The kernel stores the arguments contiguously. Only that contiguous prefix may be overwritten.
        let size = arguments.reduce(0) { size, argument in
            argument == first.map { $0 + size } ? size + strlen(argument) + 1 : size
        }
        return name.withCString {
            body(proviso_process_title(name: $0, arguments: first, argument_size: size))
        }
    }
}
