/// Creation and execution of a job's gate.
extension Job {
    /// The result of running a job's gate or its single-condition fast path.
    enum GateResult {
        case started
        /// The fast path started the job. The payload is the reason of the satisfied verdict.
        case startedWithoutGate(String)
        /// The job has released its worker, and will be dispatched again.
        case suspended
        case finished(OperationOutcome)
    }

    /// Sets the job's conditions and wait policy. Call it before the job is added to the scheduler.
    func attach(_ conditions: [any OperationCondition], wait: WaitPolicy) {
        if wait.waits { ensureSideTable().waitPolicy = wait }
        guard !conditions.isEmpty else { return }
        // Deferring the gate to the worker halves the memory of a pending job with conditions.
        guard !conditions.allSatisfy(\.allowsDeferredGate) else {
            condition = conditions.count == 1 ? conditions[0] : AllOfCondition(conditions)
            isGated = true
            hasSingleCondition = conditions.count == 1 && !wait.waits
            return
        }
        let tree = ConditionTree(conditions)
        requiresCategories = !tree.categories.isEmpty
        if requiresCategories { ensureSideTable().categories = tree.categories }
        isGated = !tree.roots.isEmpty
        if isGated { makeGate(for: tree, sideTable) }
    }

    /// Advances the gate, creating it if needed, until the job starts, is suspended or finishes.
    ///
    /// - Parameters:
    ///   - workItem: The scheduler's snapshot of the job.
    ///   - knownVerdict: The verdict of the job's only condition, if the fast path has just evaluated it.
    ///   - hasPendingEvents: Set when the job starts, to whether it has undelivered events.
    nonisolated(nonsending) func runGate(
        _ workItem: Scheduler.WorkItem, knownVerdict: Verdict?, hasPendingEvents: inout Bool
    ) async -> GateResult {
        let gate =
            gate
            ?? makeGate(for: ConditionTree([exchange(&condition, with: Placeholder())]), workItem.sideTable)
        var allocation = workItem.allocation
        var knownVerdict = knownVerdict
        while !isSettled {
            switch await gate.advance(self, holding: allocation, knownVerdict: knownVerdict.take()) {
            case .start where Scheduler.transact({ $0.tryStart(self, hasPendingEvents: &hasPendingEvents) }):
                gate.stopWaiting()
                return .started
            case .start:
                // The job was cancelled or its queue was suspended. Requesting a smaller allocation handles both.
                allocation = .categories
                if gate.requestAllocation(allocation, for: self) == .queued { return .suspended }
            case .queued: return .suspended
            case .wait(let report):
                if transactAndNotify({ $0.awaitChange(self, report) }) { return .suspended }
                return .finished(.cancellationPlaceholder)
            case .finish(let outcome): return .finished(outcome)
            }
        }
        return .finished(.cancellationPlaceholder)
    }

    @discardableResult
    private func makeGate(for tree: ConditionTree, _ sideTable: SideTable?) -> Gate {
        let context = ConditionContext(clock: queue.clock, sideTable: sideTable)
        let policy = sideTable?.waitPolicy ?? .never
        let newGate = Gate(tree, policy: policy, delegate: sideTable?.waitDelegate, context: context)
        gate = newGate
        hasSingleCondition = false
        return newGate
    }
}

extension OperationCondition {
    /// Whether this is a single condition without exclusions, so that the scheduler does not need its tree.
    fileprivate var allowsDeferredGate: Bool {
        if case .single = structure.form { exclusions.isEmpty } else { false }
    }
}
