import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem

/// Waits for a command's background jobs: the processes that it leaves running in this session. A daemon calls
/// `setsid`, and is not awaited.
struct BackgroundJobMonitor {
    /// How long a process has to call `setsid`. The kernel sends no event for that, so the session ID is polled.
    private static let daemonizeTimeout: Duration = .seconds(1)
    private static let pollInterval: Duration = .milliseconds(20)

    let scope: any ProcessScope
    let clock: OperationClock

    /// Waits until no background job remains. `onChange` receives the PIDs of the awaited jobs whenever they change.
    func waitForExit(onChange: @Sendable ([pid_t]) -> Void) async throws {
        let session = getsid(0)
        // When each PID was first seen. A PID in `reportedJobs` is still awaited if it calls `setsid` later.
        var firstSeen: [pid_t: Duration] = [:]
        var reportedJobs: [pid_t] = []
        while true {
            try Task.checkCancellation()
            let now = clock.now
            let jobs = scope.members.filter { getsid($0) == session || reportedJobs.contains($0) }
            if jobs.isEmpty { return }
            firstSeen = Dictionary(uniqueKeysWithValues: jobs.map { ($0, firstSeen[$0] ?? now) })
            let confirmedJobs = jobs.filter { now - (firstSeen[$0] ?? now) >= Self.daemonizeTimeout }
            guard !confirmedJobs.isEmpty else {
                try await clock.sleep(for: Self.pollInterval)
                continue
            }
            if confirmedJobs != reportedJobs { onChange(confirmedJobs) }
            reportedJobs = confirmedJobs
            try await confirmedJobs.waitForFirstExit()
        }
    }
}
