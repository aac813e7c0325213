import FoundationEssentials
import Proviso
import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

/// Evaluates the `--whenever` conditions of a plan, and feeds their verdicts to a ``Trigger``.
package final class TriggerMonitor: Sendable {
    private struct Tasks {
        var subscription: Task<Void, Never>?
        var windowTimer: Task<Void, any Error>?
    }

    private let gate: GateConditions
    private let trigger: Trigger
    private let onReport: @Sendable (GateReport) -> Void
    private let tasks: Locked<Tasks> = Locked(Tasks())

    /// Monitors the trigger conditions of `plan` until ``stop()``.
    ///
    /// - Parameters:
    ///   - plan: A plan that has triggers.
    ///   - context: The context in which the conditions are created.
    ///   - resumeWindow: Reports each system resume, which restarts the settle time.
    ///   - lastFiring: The firing since which the conditions have remained satisfied, or `nil` to start armed.
    ///   - onReport: Called with each new report, and with an unmet one at the end of a `time:` window.
    /// - Throws: The first error in any condition request of `plan`, so that it is reported before the first firing.
    package init(
        _ plan: RunPlan, in context: RunContext, resumeWindow: ResumeWindow,
        lastFiring: TaskState.Firing? = nil, onReport: @escaping @Sendable (GateReport) -> Void
    ) async throws {
        try await plan.gate.validate(in: context, for: .caller)
        gate = try await plan.gate.triggers.makeConditions(in: context, for: .check, .caller)
        trigger = Trigger(
            settleTime: plan.settleTime, clock: .system, resumeWindow: resumeWindow,
            isArmed: lastFiring == nil)
        self.onReport = onReport
        subscribe()
        armAtWindowEnd(lastFiring?.windowEnd)
    }

    /// Returns when the trigger fires, or throws `CancellationError`.
    package func waitForFiring() async throws -> TaskState.Firing {
        try await trigger.waitForFiring()
        let firing = TaskState.Firing(windowEnd: gate.windowEnd(after: Date()), isPeriodic: gate.isPeriodic)
        armAtWindowEnd(firing.windowEnd)
        return firing
    }

    /// Re-evaluates the conditions if the trigger is disarmed. Call it when the workload finishes, because the workload
    /// may have made a polled condition unmet.
    package func reevaluate() { if !trigger.isArmed { subscribe() } }

    package func stop() {
        let activeTasks = tasks.withLock { exchange(&$0, with: Tasks()) }
        activeTasks.subscription?.cancel()
        activeTasks.windowTimer?.cancel()
    }

    private func subscribe() {
        let reports = AllOfCondition(gate.conditions).reports(ConditionContext(clock: .system))
        let subscription = Task {
            for await report in reports where !Task.isCancelled {
                onReport(report)
                trigger.update(report.verdict.kind)
            }
        }
        tasks.withLock { exchange(&$0.subscription, with: subscription) }?.cancel()
    }

    /// Sets a wall-clock timer that re-arms the trigger at `end`. The system may be suspended from inside one time
    /// window until inside the next, in which case no unmet verdict is ever observed.
    private func armAtWindowEnd(_ end: Date?) {
        let timer = end.map { end in
            Task<Void, any Error> {
                let noResets = AsyncStream<Void> { _ in }
                var expirations = try WallClock.alarms(resetBy: noResets) { Date() < end ? end : nil }
                    .makeAsyncIterator()
                while Date() < end, await expirations.next() != nil {}
                try Task.checkCancellation()
                guard !trigger.isArmed else { return }
                onReport(GateReport(.unmet("the next time window")))
                trigger.update(.unmet)
                subscribe()
            }
        }
        tasks.withLock { exchange(&$0.windowTimer, with: timer) }?.cancel()
    }
}
