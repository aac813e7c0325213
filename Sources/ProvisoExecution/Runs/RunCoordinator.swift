import Glibc
@_spi(Providers) import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// Implements `proviso run`: runs a plan's command once, or each time that its triggers fire.
package struct RunCoordinator: Sendable {
    private let plan: RunPlan
    private let context: RunContext
    private let executor: CommandExecutor
    private let notifications: NotificationDispatcher

    /// Creates a coordinator for `plan`, and installs this process's signal handlers.
    package init(_ plan: RunPlan, in context: RunContext, console: any RunConsole) throws {
        self.plan = plan
        self.context = context
        executor = try CommandExecutor(console: console)
        notifications = NotificationDispatcher(scope: context.scope, console: console)
    }

    /// Performs the run or the trigger loop, and returns the exit status for this process.
    package func run() async throws -> ExitStatus {
        plan.gate.hasTriggers ? try await runTriggerLoop() : try await runOnce()
    }

    private func runOnce(configure: (Runner) -> Void = { _ in }) async throws -> ExitStatus {
        let output = OutputTailObserver()
        let staleness = try StalenessMonitor(plan, in: context, deliver: notifications.deliver)
        let outcome = try await executor.perform(
            plan, in: context, observers: [output, staleness], configure: configure)
        // Do not notify the user of a failure that their own Ctrl-C caused.
        let isFailure = outcome.isFailure && executor.signals.terminationSignal.current != SIGINT
        if plan.notificationPolicy == .always || (plan.notificationPolicy == .failure && isFailure) {
            await notifications.deliver(
                RunNotification(outcome, of: plan, output: output.text, scope: context.scope))
        }
        return outcome.exitStatus(blockedStatus: plan.blockedStatus)
    }

    /// Performs a separate run for each trigger firing, until a termination signal arrives.
    private func runTriggerLoop() async throws -> ExitStatus {
        let firingRunner = Locked<Runner?>(nil)
        let monitor = try await TriggerMonitor(plan, in: context, resumeWindow: executor.resumeWindow) {
            report in
            guard !report.verdict.isSatisfied else { return }
            guard let runner = firingRunner.current else { return executor.console.handle(.waiting(report)) }
            if report.verdict.kind != .unknown { runner.stopRetrying(otherwise: .blocked(report)) }
        }
        defer { monitor.stop() }
        executor.monitorSleep()
        // Monitor staleness between runs as well, because a trigger that never fires also produces no success.
        let staleness = try StalenessMonitor(plan, in: context, deliver: notifications.deliver)
        while true {
            staleness?.start()
            let firing = try await executor.signals.runUntilTerminated(monitor.waitForFiring)
            staleness?.stop()
            guard firing != nil else { break }
            do {
                _ = try await runOnce { runner in firingRunner.withLock { $0 = runner } }
            } catch {
                executor.console.printError("\(error)")
            }
            firingRunner.withLock { $0 = nil }
            monitor.reevaluate()
        }
        await executor.console.finish(.abandoned)
        return .killed(signal: await executor.signals.terminationSignal.value)
    }
}
