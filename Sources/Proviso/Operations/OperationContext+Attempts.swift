/// Thrown when an ``IgnoredCondition`` skips an attempt, so that the enclosing retry or repeat is also skipped.
struct SkippedAttemptError: Error {
    let error: BlockedError
}

/// Scheduler support that lets retry, repeat and delay operations release their slot while they wait.
extension OperationContext {
    /// Returns whether `operation` has the type of the job's operation. If not, another operation is calling its
    /// `execute` directly, and still needs the slot.
    private func isJobOperation<Operation: AsyncOperation>(_ operation: Operation) -> Bool {
        job.operation is Operation
    }

    /// Sleeps for `delay`. If `owner` is the job's operation, the job releases its slot first.
    func sleepReleasingSlot(_ owner: some AsyncOperation, for delay: Duration) async throws {
        if isJobOperation(owner) { Scheduler.transact { $0.releaseSlot(of: job) } }
        try await clock.sleep(for: delay)
    }

    /// Runs `operation` as a separate job of the same queue, on behalf of `owner`, and returns its value.
    ///
    /// The attempt inherits the owner's name, priority, dependencies and wait policy, and its events are forwarded to
    /// the owner's observers. If `owner` is not the job's operation, the attempt runs as a child instead.
    ///
    /// - Throws: The attempt's error, or ``SkippedAttemptError`` if it was skipped.
    func runAttempt<Operation: AsyncOperation>(_ operation: Operation, for owner: some AsyncOperation)
        async throws -> Operation.Success
    {
        try Task.checkCancellation()
        guard isJobOperation(owner) else { return try await run(operation) }
        let attempt = makeJob(for: operation)
        Scheduler.transact { scheduler in
            // The first attempt inherits the owner's queue position, and so its slot. Later ones are enqueued last.
            if job.allocation == .slot { attempt.sequenceNumber = job.sequenceNumber }
            job.ensureSideTable().currentAttempt = attempt
            scheduler.add(attempt)
            scheduler.releaseSlot(of: job)
        }
        let handle = OperationHandle<Operation.Success>(erased: AnyOperationHandle(job: attempt))
        let outcome = await withTaskCancellationHandler {
            await handle.outcome
        } onCancel: {
            handle.cancel(with: cancellationError)
        }
        Scheduler.transact { _ in
            let sideTable = job.ensureSideTable()
            sideTable.currentAttempt = nil
            sideTable.latestActivity = nil
        }
        // A `CancellationError` also cancels the owner. Any other error, such as a timeout, is an ordinary failure.
        if case .cancelled(let error as CancellationError) = outcome { job.cancel(with: error) }
        if case .skipped(let error) = outcome { throw SkippedAttemptError(error: error) }
        return try await handle.value
    }

    private func makeJob(for operation: some AsyncOperation) -> Job {
        let attempt = Job(operation, queue: job.queue, priority: job.priority)
        let sideTable = attempt.ensureSideTable()
        let waitPolicy = Scheduler.transact { _ in
            sideTable.name = job.name
            sideTable.subject = job.sideTable?.subject
            sideTable.dependencies = job.sideTable?.dependencies ?? []
            return job.sideTable?.waitPolicy ?? .never
        }
        sideTable.coordinator = job
        attempt.isAttempt = true
        attempt.attach(operation.conditions, wait: waitPolicy)
        attempt.attach(operation.observers + [AttemptEventForwarder(owner: job)])
        return attempt
    }
}

/// Forwards an attempt's condition, progress and `produced` events to the observers of its owner.
private struct AttemptEventForwarder: OperationObserver {
    let owner: Job

    var interests: OperationEvent.Kinds { [.conditions, .progressed, .produced] }

    func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        if interests.contains(event.kind) { owner.emit(event) }
    }
}
