import Glibc
import Proviso

/// A process and its descendants, which are signaled, frozen and killed together.
package protocol ProcessScope: Sendable {
    /// The pids of the live processes, each after its parent.
    var members: [pid_t] { get }

    /// Suspends every process, and returns the pids that this process lacks permission to stop.
    @discardableResult
    func freeze() -> [pid_t]

    /// Waits until ``freeze()`` has taken effect, or throws `CancellationError`.
    func waitUntilFrozen() async throws

    /// Resumes the processes that ``freeze()`` suspended.
    func thaw()

    /// Kills every process, and returns the pids that this process lacks permission to kill.
    @discardableResult
    func kill() -> [pid_t]
}

extension ProcessScope {
    /// Sends `signal` to the members that satisfy `isIncluded`, and then SIGCONT to all, so that stopped ones handle
    /// it.
    ///
    /// The scope is frozen meanwhile, so that a concurrent fork cannot miss the signal.
    ///
    /// - Returns: The pids that could not be frozen for lack of permission.
    @discardableResult
    package func signal(_ signal: Int32, where isIncluded: (pid_t) -> Bool = { _ in true }) -> [pid_t] {
        let deniedPIDs = freeze()
        let pids = members
        pids.filter(isIncluded).send(signal)
        thaw()
        pids.reversed().send(SIGCONT)
        return deniedPIDs
    }

    /// Terminates the processes: `signal`, a wait of up to `grace`, then SIGKILL. It ignores cancellation.
    ///
    /// After SIGKILL it waits for at most `killTimeout`, unless that is `nil`. Returns whether every process has
    /// exited.
    @discardableResult
    package func terminate(
        signal: Int32 = SIGTERM, grace: Duration, killTimeout: Duration? = nil,
        clock: OperationClock = .system
    ) async -> Bool {
        await Task {
            self.signal(signal)
            if (try? await clock.limit(to: grace) { try await waitUntilEmpty() }) != nil { return true }
            guard kill().isEmpty else { return false }
            return (try? await clock.withOptionalTimeout(killTimeout) { try await waitUntilEmpty() }) != nil
        }.value
    }

    /// Waits until every process has exited, or throws `CancellationError`.
    package func waitUntilEmpty() async throws {
        while let first = members.first { try await [first].waitForFirstExit() }
    }
}

/// A scope that freezes, thaws and kills by sending SIGSTOP, SIGCONT and SIGKILL to each process.
package protocol SignalBasedScope: ProcessScope {}

extension SignalBasedScope {
    /// The maximum number of scans in ``freeze()``, for a workload that forks faster than it can be stopped.
    private static var maxScanCount: Int { 100 }

    @discardableResult
    package func freeze() -> [pid_t] {
        var visited: Set<pid_t> = []
        var deniedPIDs: [pid_t] = []
        for _ in 0..<Self.maxScanCount {
            let newPIDs = members.filter { visited.insert($0).inserted }
            if newPIDs.isEmpty { break }
            deniedPIDs += newPIDs.send(SIGSTOP)
        }
        return deniedPIDs
    }

    /// Polls, because the kernel notifies only the parent of a stopped process. Stopping usually takes microseconds.
    package func waitUntilFrozen() async throws {
        let stopIfRunning = { ProcessStatus(pid: $0)?.isRunning == true && Glibc.kill($0, SIGSTOP) == 0 }
        while members.contains(where: stopIfRunning) {
            try await OperationClock.system.sleep(for: .milliseconds(1))
        }
    }

    /// Continues children before their parents, so that no parent observes a stopped child.
    package func thaw() { members.reversed().send(SIGCONT) }

    @discardableResult
    package func kill() -> [pid_t] {
        freeze()
        return members.send(SIGKILL)
    }
}
