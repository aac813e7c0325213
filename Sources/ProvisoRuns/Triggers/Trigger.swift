import Proviso

/// The edge detector and debouncer of `--whenever`. It fires once each time that its conditions become satisfied and
/// remain so for `settleTime`.
package final class Trigger: Sendable {
    private struct State {
        var isSatisfied: Bool = false
        /// Whether the verdict has been unmet or refused since the last firing. An unknown verdict does not re-arm.
        var isArmed: Bool
        /// Incremented whenever the verdict changes from satisfied to any other kind.
        var generation: Int = 0
        var nextChange: Promise<Void> = Promise()
    }

    private let settleTime: Duration
    private let clock: OperationClock
    private let resumeWindow: ResumeWindow?
    private let state: Locked<State>

    /// Creates a trigger whose conditions must remain satisfied for `settleTime`, counted from no earlier than the last
    /// resume that `resumeWindow` reports.
    package init(
        settleTime: Duration, clock: OperationClock, resumeWindow: ResumeWindow? = nil, isArmed: Bool = true
    ) {
        self.settleTime = settleTime
        self.clock = clock
        self.resumeWindow = resumeWindow
        state = Locked(State(isArmed: isArmed))
    }

    package var isArmed: Bool { state.current.isArmed }

    /// Records the aggregate verdict of the conditions, and wakes ``waitForFiring()``.
    package func update(_ kind: Verdict.Kind) {
        state.withLock { state in
            if state.isSatisfied, kind != .satisfied { state.generation += 1 }
            state.isSatisfied = kind == .satisfied
            state.isArmed = state.isArmed || kind == .unmet || kind == .refused
            return exchange(&state.nextChange, with: Promise())
        }.fulfill(())
    }

    /// Waits until the trigger fires, or throws `CancellationError`. All transitions since the previous firing are
    /// coalesced into one.
    package func waitForFiring() async throws {
        while true {
            let snapshot = state.current
            guard snapshot.isSatisfied, snapshot.isArmed else {
                try await snapshot.nextChange.valueUnlessCancelled
                continue
            }
            let deadline = clock.time(after: settleTime)
            let completion: Void? = try? await withThrowingTaskGroup(of: Void.self) { group in
                defer { group.cancelAll() }
                group.addTask { try await self.debounce(until: deadline) }
                group.addTask { try await self.waitForGenerationChange(from: snapshot.generation) }
                return try await group.next()
            }
            try Task.checkCancellation()
            let shouldFire = state.withLock { state in
                guard completion != nil, state.generation == snapshot.generation else { return false }
                state.isArmed = false
                return true
            }
            if shouldFire { return }
        }
    }

    /// Sleeps until `deadline`. Conditions are not observed during system suspend, so a resume restarts `settleTime`.
    private func debounce(until deadline: Duration) async throws {
        try await clock.sleep(until: deadline)
        while settleTime > .zero, let resume = resumeWindow?.lastResume, resume + settleTime > clock.now {
            try await clock.sleep(until: resume + settleTime)
        }
    }

    /// Waits until the conditions stop being satisfied, which ends `generation`.
    private func waitForGenerationChange(from generation: Int) async throws {
        while case let current = state.current, current.generation == generation {
            try await current.nextChange.valueUnlessCancelled
        }
    }
}
