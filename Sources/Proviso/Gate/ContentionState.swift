/// An operation's wait queue entries and generation snapshots for its contended conditions, by leaf index.
final class ContentionState {
    private let conditions: [Int: any ContendedCondition]
    private var queueEntries: [Int: any AnyObject & Sendable] = [:]
    private var generations: [Int: [Int]] = [:]
    private(set) var ticket: WaitTicket?

    init(for conditions: [Int: any ContendedCondition]) { self.conditions = conditions }

    func contains(_ leaf: Int) -> Bool { conditions[leaf] != nil }

    /// Records the generation counters of each claim that is free. Call it before evaluating the conditions.
    func snapshotGenerations() { generations = conditions.compactMapValues { $0.generationsIfFree() } }

    /// Returns whether only the caller has acquired the claim of `leaf` since the snapshot, which it consumes.
    func wasUncontended(_ leaf: Int) -> Bool {
        generations.removeValue(forKey: leaf).flatMap { conditions[leaf]?.wasAcquiredOnce(since: $0) }
            ?? false
    }

    /// Joins the wait queue of each unsatisfied contended condition. If any other condition blocks `tree`, it leaves
    /// all wait queues instead.
    ///
    /// An entry is retained while its claim is available but another is not. Otherwise an operation that needs two
    /// claims could starve.
    func joinWaitQueues(for tree: ConditionTree) {
        let blocking = conditions.filter { !tree.leaves[$0.key].verdict.isSatisfied }
        var simulatedTree = tree
        for index in blocking.keys { simulatedTree.leaves[index].verdict = .satisfied }
        guard !blocking.isEmpty, simulatedTree.aggregateVerdict.canProceed else {
            _ = leaveWaitQueues()
            return
        }
        let ticket = ticket ?? WaitTicket()
        self.ticket = ticket
        for (index, condition) in blocking where queueEntries[index] == nil {
            queueEntries[index] = condition.joinWaitQueue(with: ticket)
        }
    }

    /// Removes and returns the wait queue entries. Each leaves its queue when it is deallocated.
    func leaveWaitQueues() -> [any AnyObject & Sendable] {
        ticket = nil
        defer { queueEntries = [:] }
        return Array(queueEntries.values)
    }
}
