import Proviso
import ProvisoRuns
import ProvisoTesting
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct TriggerTests {
    let clock: ManualClock = ManualClock()
    let trigger: Trigger

    init() { trigger = Trigger(settleTime: .seconds(1), clock: OperationClock(clock)) }

    private func update(_ verdicts: Verdict...) {
        for verdict in verdicts { trigger.update(verdict.kind) }
    }

    private func fire() async throws {
        async let firing: Void = trigger.waitForFiring()
        try await clock.advanceToSleeper(after: .seconds(1))
        try await firing
    }

    /// Returns whether the trigger fires after its settle time. No event indicates that it will not, so this times out
    /// after 200 ms.
    private func hasPendingFiring() async -> Bool {
        let firing = Task { try await trigger.waitForFiring() }
        let clockTask = Task { try await clock.advanceToSleeper(after: .seconds(1)) }
        defer { clockTask.cancel() }
        let timeout = Task {
            try await Task.sleep(for: .milliseconds(200))
            firing.cancel()
        }
        defer { timeout.cancel() }
        return (try? await firing.value) != nil
    }

    @Test func unknownVerdictDoesNotRearmTrigger() async throws {
        update(.satisfied)
        try await fire()
        update(.unknown("?"), .satisfied)
        #expect(await !hasPendingFiring())
    }

    @Test func transitionsBetweenFiringsCoalesce() async throws {
        update(.satisfied)
        try await fire()
        update(.unmet("no"), .satisfied, .unmet("no"), .satisfied)
        try await fire()
        #expect(await !hasPendingFiring())
    }
}
