import FoundationEssentials
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

/// Implements `run --stale`: notifies, at most daily, if no run of the plan's name has succeeded within the limit.
package final class StalenessMonitor: RunObserver {
    private static let readRetryDelay: Duration = .seconds(300)

    private let plan: RunPlan
    private let name: ResourceName
    /// The value of `--stale`.
    private let limit: Duration
    private let scope: RuntimeScope
    private let store: RunStore
    private let deliver: @Sendable (RunNotification) async -> Void
    private let checkTask: Locked<Task<Void, any Error>?> = Locked(nil)

    /// Returns `nil` if `plan` has no name or no limit. Throws if the time of the first run cannot be stored.
    package init?(
        _ plan: RunPlan, in context: RunContext, deliver: @escaping @Sendable (RunNotification) async -> Void
    ) throws {
        guard let name = plan.gate.name, let limit = plan.stalenessLimit else { return nil }
        self.plan = plan
        self.name = name
        self.limit = limit
        self.deliver = deliver
        scope = context.scope
        store = try context.runStore()
        if store.stalenessState(of: name) == nil {
            try store.save(RunStore.StalenessState(firstRun: Date()), of: name)
        }
    }

    package func handle(_ event: RunEvent) {
        switch event {
        case .waiting, .paused, .retrying: start()
        case .started, .resumed: scheduleChecks(after: .seconds(Staleness.runningGracePeriod))
        default: break
        }
    }

    package func finish(_ outcome: RunOutcome) async {
        stop()
        if outcome.state != .succeeded { await notifyIfStale() }
    }

    /// Monitors staleness until ``stop()``, whether or not a run is sending events.
    package func start() { scheduleChecks(after: .zero) }

    package func stop() { checkTask.withLock { $0.take() }?.cancel() }

    private func scheduleChecks(after delay: Duration) {
        checkTask.withLock { checkTask in
            checkTask?.cancel()
            checkTask = Task {
                try await OperationClock.system.sleep(for: delay)
                while true { try await OperationClock.system.sleep(for: await notifyIfStale()) }
            }
        }
    }

    /// Sends the notification if one is due, and returns the delay until the next check.
    @discardableResult
    private func notifyIfStale() async -> Duration {
        let now = Date()
        let stored = try? await store.accessWithoutBlocking(clock: .system) { [store, name] in
            (store.stalenessState(of: name) ?? .init(firstRun: now), try store.lastSuccess(of: name))
        }
        guard case (var state, let lastSuccess)? = stored else { return Self.readRetryDelay }
        let nextTime = Staleness.nextNotificationTime(
            since: lastSuccess ?? state.firstRun, limit: limit, lastNotification: state.lastNotification,
            now: now)
        guard nextTime <= now else { return .seconds(nextTime.timeIntervalSince(now)) }
        state.lastNotification = now
        let notification = RunNotification(stale: plan, limit: limit, lastSuccess: lastSuccess, scope: scope)
        // An unstructured task, so that cancelling `checkTask` cannot interrupt between saving and delivering.
        await Task { [state, store, name] in
            try? await store.accessWithoutBlocking(clock: .system) { try store.save(state, of: name) }
            await deliver(notification)
        }.value
        return .seconds(Staleness.repeatInterval)
    }
}
