/// Fast path for a single satisfied condition. Not creating a ``Gate`` halves the time per operation.
extension Job {
    /// Returns the gate report from the job's start. `reason` is the verdict's reason if the fast path started the job.
    func makeReport(fastPathReason reason: String?) -> GateReport {
        guard let reason, hasSingleCondition else { return (gate?.tree ?? ConditionTree([])).report }
        var tree = ConditionTree([condition])
        tree.leaves[0].verdict = .satisfied(reason)
        return tree.report
    }

    /// Starts the job without a gate if its only condition never prompts, is satisfied and needs no claim. Otherwise
    /// falls back to `runGate`.
    @inline(__always)
    nonisolated(nonsending) func runSingleCondition(
        _ workItem: Scheduler.WorkItem, hasPendingEvents: inout Bool
    ) async -> GateResult {
        let condition = condition
        var knownVerdict: Verdict?
        if condition.promptTimeout == nil {
            var context = ConditionContext(clock: queue.clock, sideTable: workItem.sideTable)
            context.job = self
            let verdict: Verdict
            do { verdict = try await condition.evaluate(context) } catch { verdict = Verdict(error) }
            if verdict.isSatisfied, !Task.isCancelled, condition.isClaimUnneeded(context) {
                switch tryStart(holding: workItem.allocation, hasPendingEvents: &hasPendingEvents) {
                case .granted: return .startedWithoutGate(verdict.reason)
                case .queued: return .suspended
                case .wouldWait, .cancelled: break
                }
            }
            knownVerdict = verdict
        }
        return await runGate(workItem, knownVerdict: knownVerdict, hasPendingEvents: &hasPendingEvents)
    }

    /// Acquires a slot and starts the job. Returns `wouldWait` if the job has a slot but is cancelled or its queue is
    /// suspended, which the gate then handles.
    private func tryStart(holding allocation: ResourceAllocation, hasPendingEvents: inout Bool)
        -> Scheduler.AdmissionResult
    {
        transactAndNotify { scheduler in
            let admission =
                allocation == .slot ? .granted : scheduler.requestAllocation(.slot, for: self, mayWait: true)
            guard admission == .granted else { return admission }
            return scheduler.tryStart(self, hasPendingEvents: &hasPendingEvents) ? .granted : .wouldWait
        }
    }
}

extension OperationCondition {
    fileprivate func isClaimUnneeded(_ context: ConditionContext) -> Bool {
        do { return if case .unneeded = try claim(context) { true } else { false } } catch { return false }
    }
}
