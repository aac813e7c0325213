/// The steps that a worker runs for a job, without the scheduler lock.
extension Job {
    /// Evaluates the job's conditions and, if they allow it, executes the operation.
    ///
    /// - Returns: The proposed outcome, or `nil` if the job blocked and left the worker. It is then rescheduled later.
    @inline(__always)
    nonisolated(nonsending) func runWorkItem(_ workItem: Scheduler.WorkItem) async -> OperationOutcome? {
        var context = OperationContext(job: self)
        var hasPendingEvents = workItem.hasPendingEvents
        if isGated {
            if hasPendingEvents { await flushEvents() }
            guard !isSettled else { return .cancellationPlaceholder }
            let gateResult =
                if hasSingleCondition {
                    await runSingleCondition(workItem, hasPendingEvents: &hasPendingEvents)
                } else {
                    await runGate(workItem, knownVerdict: nil, hasPendingEvents: &hasPendingEvents)
                }
            switch gateResult {
            case .started: break
            case .startedWithoutGate(let reason): context.fastPathReason = reason
            case .suspended: return nil
            case .finished(let outcome): return outcome
            }
        }
        // An observer of the start event can still cancel the job.
        if hasPendingEvents { await flushEvents() }
        guard !isSettled else { return .cancellationPlaceholder }
        return await execute(context, in: workItem.sideTable?.taskContext)
    }

    /// Settles the outcome, calls `willFinish`, and releases the operation and its conditions, so that a handle does
    /// not retain them.
    ///
    /// - Returns: `proposed`, unless a cancellation settled the outcome first.
    func finalize(as proposed: OperationOutcome) -> OperationOutcome {
        if let gate = gate.take() {
            gate.stopWaiting()
            gate.releaseAll()
        }
        if isGated {
            condition = Placeholder()
            hasSingleCondition = false
        }
        let outcome = trySettle() ? proposed : Scheduler.transact { _ in self.outcome ?? proposed }
        exchange(&operation, with: Placeholder()).willFinish(outcome)
        return outcome
    }

    @inline(__always)
    nonisolated(nonsending) private func execute(
        _ context: OperationContext, in taskContext: TaskContextCapture?
    ) async -> OperationOutcome {
        do {
            if let gate, gate.hasSustainedConditions {
                value = try await gate.monitor(for: self) { [operation] in
                    try await operation.execute(context, in: taskContext)
                }
            } else {
                value = try await operation.execute(context, in: taskContext)
            }
            return .succeeded
        } catch let skipped as SkippedAttemptError {
            return .skipped(skipped.error)
        } catch {
            return .failed(error)
        }
    }
}

extension AsyncOperation {
    fileprivate func execute(_ context: OperationContext, in taskContext: TaskContextCapture?) async throws
        -> Success
    {
        guard let taskContext else { return try await execute(context) }
        return try await taskContext.run { try await execute(context) }
    }
}

extension OperationOutcome {
    /// The outcome to propose for a job that is already cancelled. `finalize(as:)` replaces it with the real one.
    static var cancellationPlaceholder: OperationOutcome { .cancelled(CancellationError()) }
}
