/// Collects the indices of the leaves whose conditions have signaled a change, until `stop()` is called.
final class ChangeListener: Sendable {
    private struct State {
        var tokens: [ChangeSubscription.Token] = []
        var changedIndices: Set<Int> = []
        /// Fulfilled by the first change after the last call to `takeChanges(where:)`.
        var changePromise: Promise<Void> = Promise()
    }

    private let state: Locked<State> = Locked(State())

    /// Subscribes to the leaves of `tree` at `indices`, except those with a cached final verdict.
    ///
    /// `onChange` is called when each subscription becomes active, and after each change.
    init(
        to indices: some Sequence<Int>, of tree: ConditionTree, _ context: ConditionContext,
        onChange: @escaping @Sendable () -> Void
    ) {
        for index in indices
        where !tree.leaves[index].verdict.isFinal || tree.leaves[index].cacheReason == nil {
            let token = ChangeSubscription.subscribe(tree.leaves[index].condition, context) {
                let changePromise = self.state.withLock { state in
                    state.changedIndices.insert(index)
                    return state.changePromise
                }
                changePromise.fulfill(())
                onChange()
            }
            state.withLock { $0.tokens.append(token) }
        }
    }

    /// Removes and returns the changed leaf indices that satisfy `isIncluded`. The others remain for a later call.
    func takeChanges(where isIncluded: (Int) -> Bool = { _ in true }) -> Set<Int> {
        state.withLock { state in
            let taken = state.changedIndices.filter(isIncluded)
            state.changedIndices.subtract(taken)
            if state.changePromise.current != nil { state.changePromise = Promise() }
            return taken
        }
    }

    /// Suspends until a leaf has signaled since the last `takeChanges(where:)`. Throws `CancellationError` if
    /// cancelled.
    func waitForChange() async throws { try await state.withLock({ $0.changePromise }).valueUnlessCancelled }

    func stop() { for token in state.withLock({ $0.tokens }) { ChangeSubscription.unsubscribe(token) } }
}
