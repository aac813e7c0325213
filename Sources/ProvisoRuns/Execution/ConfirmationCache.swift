import Proviso

/// Caches the confirmations that a user gave to a run, so that retries do not prompt again.
final class ConfirmationCache: Sendable {
    /// A decorator that returns the committed verdict for `index`, if there is one, instead of evaluating `base`.
    private struct CachedCondition: OperationCondition {
        let base: any OperationCondition
        let index: Int
        let cache: ConfirmationCache

        var name: String { base.name }
        var promptTimeout: Duration? { base.promptTimeout }

        func evaluate(_ context: ConditionContext) async throws -> Verdict {
            if let confirmation = cache.state.current.committed[index] { return confirmation }
            let verdict = try await base.evaluate(context)
            cache.state.withLock { $0.latest[index] = verdict.isSatisfied ? verdict : nil }
            return verdict
        }

        func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
            try await base.changes(context)
        }
    }

    private struct State {
        var conditionCount: Int = 0
        var latest: [Int: Verdict] = [:]
        var committed: [Int: Verdict] = [:]
    }

    private let state: Locked<State> = Locked(State())

    /// Wraps `prompt` in a condition that stops prompting once a satisfied verdict has been committed.
    func caching(_ prompt: any OperationCondition) -> any OperationCondition {
        let index = state.withLock { state in
            state.conditionCount += 1
            return state.conditionCount
        }
        return CachedCondition(base: prompt, index: index, cache: self)
    }

    /// Commits the latest confirmations for all later attempts. Call it when the workload starts.
    func commit() { state.withLock { $0.committed = $0.latest } }
}
