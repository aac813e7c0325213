import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// Cancels runs from another process.
extension RunStore {
    /// The value of ``Signals/cancellation`` when it is sent on behalf of the user who started the run.
    package static let initiatorCancellationValue: Int32 = -1

    /// Sends ``Signals/cancellation`` to each active run called `name`, and waits until all have finished.
    ///
    /// - Parameters:
    ///   - name: The name of the runs.
    ///   - initiator: If it is not `nil`, only runs that this UID started are cancelled.
    ///   - timeout: How long to wait after the longest grace period of the runs.
    /// - Returns: Whether any run matched.
    /// - Throws: ``ProvisoError`` with the code `timedOut` if a run is still active after `timeout`.
    package func cancelRuns(
        named name: ResourceName, startedBy initiator: UInt32? = nil, timeout: Duration = .seconds(10)
    ) async throws -> Bool {
        let clock = OperationClock.system.awake
        let directory = directoryPath(.active, of: name)
        let files = try listFiles(.active, named: name).files.filter {
            $0.finalState == nil && (initiator == nil || (try? $0.read())?.starter?.uid == initiator)
        }
        let graceSeconds = files.compactMap { (try? $0.read())?.grace }.max() ?? Duration.defaultGrace.seconds
        let grace = Duration.seconds(min(graceSeconds, 1e9))
        let deadline = clock.time(after: grace + timeout)
        let ids = files.compactMap { RunID($0.id) }
        let hasOrphans = initiator == nil && ids.contains { $0.process == nil }
        let subreapers = hasOrphans ? Self.findSubreapers(holding: directory, excluding: ids) : []
        for id in ids {
            id.process?.send(
                Signals.cancellation, value: initiator == nil ? id.serial : Self.initiatorCancellationValue)
            // A process that was stopped with Ctrl-Z needs SIGCONT in order to handle the cancellation.
            id.process?.send(SIGCONT)
        }
        if !subreapers.isEmpty {
            await SubreaperScope { subreapers.flatMap(ProcessStatus.children(of:)) }.terminate(grace: grace)
        }
        // Poll, because no single event covers normal completion, a crash and a store on a network file system.
        while let file = files.first(where: {
            access($0.path, F_OK) == 0 && RunID($0.id)?.isAlive(in: directory) == true
        }) {
            guard clock.now < deadline else {
                let detail = (try? file.read())?.detail.map { ": \($0)" } ?? ""
                throw ProvisoError(
                    .timedOut, "timed out waiting for the run \(name.description.quoted) to exit\(detail)")
            }
            try await clock.sleep(for: .milliseconds(20))
        }
        return !files.isEmpty
    }

    /// Returns the PIDs of the subreapers that hold a liveness lock on `directory` after their Proviso process was
    /// killed. The children of the processes of `runs` are excluded.
    private static func findSubreapers(holding directory: String, excluding runs: [RunID]) -> [pid_t] {
        let resolved = URL(filePath: directory).resolvingSymlinksInPath().path
        return ProcessStatus.all.filter { process in
            guard process.name == SubreaperProcess.processName,
                !runs.contains(where: { $0.pid == process.parentPID })
            else { return false }
            let descriptors = "/proc/\(process.pid)/fd"
            let entries = (try? Directory.list(descriptors)) ?? []
            return entries.contains { linkTarget(of: "\(descriptors)/\($0)") == resolved }
        }.map(\.pid)
    }
}
