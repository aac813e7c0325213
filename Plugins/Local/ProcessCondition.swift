@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// Holds while a process with a given name is running. Proviso and the commands that it runs are excluded.
public struct ProcessCondition: OperationCondition, Hashable {
    /// The interval at which a waiting operation polls for a new process.
    public let pollInterval: Duration
    private let processName: String
    /// When the condition was created. Processes that a service client starts later are excluded as its workload.
    private let creationTime: UInt64 = RunningProcess.currentTicks

    /// Requires a process whose full name equals `name`, ignoring case.
    ///
    /// - Throws: `RequestError` if `name` is empty, longer than 255 bytes, a path or a pattern.
    public init(_ name: String, pollInterval: Duration = .seconds(5)) throws(RequestError) {
        processName = name.trimmed
        self.pollInterval = pollInterval
        guard !processName.isEmpty, processName.utf8.count <= 255 else {
            throw RequestError("a process name must be 1 to 255 bytes long, as in process:restic")
        }
        guard !processName.contains(where: "/*?^$|".contains) else {
            throw RequestError(
                "\(processName.quoted) is a path or a pattern; give a program's full name, as in process:restic"
            )
        }
    }

    /// "process:" and the name.
    public var name: String { "process:\(processName)" }

    /// Searches `/proc` for a process with the name.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        if let process = try await findProcess(processName, context) {
            return .satisfied("it is running (pid \(process.pid))")
        }
        if processName.contains(" "), case let program = String(processName.prefix { $0 != " " }),
            try await findProcess(program, context) != nil
        {
            throw RequestError("a process's name has no arguments; write \(("process:" + program).quoted)")
        }
        return RunningProcess.isListRestricted
            ? .unknown("other users' processes are hidden from this one; see ProtectProc= and hidepid")
            : .unmet("it is not running")
    }

    /// Signals when the process exits. Process starts are polled, because the kernel reports them only with privileges.
    public func changes(_ context: ConditionContext) -> AsyncStream<Void>? {
        .signalling { signal in
            while true {
                let process = try await findProcess(processName, context)
                signal()
                if let process {
                    try await process.waitForExit()
                } else {
                    try await context.clock.sleep(for: max(pollInterval, .milliseconds(10)))
                }
            }
        }
    }

    private func findProcess(_ name: String, _ context: ConditionContext) async throws -> RunningProcess? {
        let name = name.lowercased()
        return try await context.clock.limit(to: .seconds(10)) {
            try await withoutBlocking {
                RunningProcess.all(excluding: context.subject, since: creationTime).first {
                    $0.names.contains { $0.lowercased() == name }
                }
            }
        }
    }
}
