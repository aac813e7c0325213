import Glibc
import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// Stops a task's run when its unit receives `SIGTERM`, and determines the cause: shutdown, logout or `systemctl stop`.
struct UnitStopHandler: Sendable {
    /// The time that the command has to exit by itself during a shutdown, because it may have initiated the shutdown.
    private static let shutdownDelay: Duration = .seconds(2)

    let scope: RuntimeScope

    /// Stops `runner` with an `interrupted` outcome. A command that exits first keeps its own exit status.
    @Sendable func stop(_ runner: Runner) {
        Task {
            let clock = OperationClock.system.awake
            let deadline = clock.time(after: Self.shutdownDelay)
            async let isLogout = scope == .user ? ServiceManager(.user).isStopping == true : false
            // Treat an unreachable system manager as a shutdown.
            let isShutdown = await ServiceManager(.system).isStopping ?? true
            let cause =
                isShutdown
                ? "the machine shut down" : await isLogout ? "you logged out" : "its unit was stopped"
            let outcome = RunOutcome.interrupted(cause: cause, status: .killed(signal: SIGTERM))
            runner.stopIfWaiting(as: outcome)
            if isShutdown { try? await clock.sleep(until: deadline) }
            runner.stop(as: outcome)
        }
    }
}
