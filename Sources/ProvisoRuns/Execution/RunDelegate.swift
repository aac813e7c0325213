import Proviso

/// The attempt count and wait times with which a run starts. A run that is restored after a logout or a kill continues
/// from its persisted values.
package struct RunPosition: Hashable, Sendable {
    /// The number of attempts that have already started.
    package var attemptCount: Int = 0
    /// How long to sleep before the gate is first evaluated.
    package var retryDelay: Duration = .zero
    /// How long the next attempt has already waited for its conditions.
    package var previousWait: Duration = .zero
    /// How long the next attempt may still wait.
    package var remainingWait: WaitPolicy
    /// How long each later attempt may wait.
    package let wait: WaitPolicy

    /// Creates the position of a new run, each of whose attempts waits according to `wait`.
    package init(wait: WaitPolicy) {
        self.wait = wait
        remainingWait = wait
    }
}

/// The hooks through which a saved task customizes its ``Runner``.
package protocol RunDelegate: Sendable {
    var startPosition: RunPosition { get }

    /// Returns the context in which the conditions are created. An error ends the run.
    func makeGateContext() async throws -> RunContext

    /// Returns the condition to evaluate instead of `prompt`.
    func decoratePrompt(_ prompt: any OperationCondition) -> any OperationCondition

    /// Returns the policy for waiting on `blockers`, given the attempt's `remaining` wait, or `nil` to stop waiting
    /// even during the resume window.
    func waitPolicy(for blockers: Set<Blocker>, remaining: WaitPolicy) -> WaitPolicy?

    /// Returns the context of an attempt whose gate has opened. An error ends the run before the workload starts.
    func beginAttempt() async throws -> RunContext

    /// Returns whether to retry after `delay`. Called only if a failed attempt has a retry left.
    func shouldRetry(after delay: Duration) async -> Bool
}
