/// The life cycle of a job: adding, starting, cancelling and finishing.
extension Scheduler {
    /// The `subscribers` to notify of completion. If `hasPendingEvents` is true, the caller must flush events first.
    struct CompletionNotification {
        let hasPendingEvents: Bool
        let subscribers: [EventStreamSubscriber]
    }

    /// Assigns `job` an ID, inserts it in its queue, and advances it unless it has unfinished dependencies.
    ///
    /// The job ends without running if `error` is not `nil`, or if the queue is closed or has a `rejectionError`.
    mutating func add(_ job: Job, failingWith error: (any Error)? = nil) {
        lastID += 1
        job.id = lastID
        if job.sequenceNumber == 0 { job.sequenceNumber = lastID }
        job.queue.insert(job)
        setState(.pending, of: job)
        if let rejectionError = job.queue.rejectionError {
            return cancel(job, as: .cancelled(rejectionError))
        }
        if let error { return cancel(job, as: .failed(error)) }
        if job.queue.isClosed, !job.isAttempt { return cancel(job, as: .failed(QueueClosedError())) }
        for dependency in job.sideTable?.dependencies ?? [] where dependency.state != .finished {
            job.pendingDependencyCount += 1
            addDependent(job, to: dependency)
            if dependency.queue !== job.queue { deadlockDetector.registerWait(of: job) }
        }
        if job.pendingDependencyCount == 0 { advance(job) }
    }

    /// Moves an unblocked job to the evaluation of its conditions or, if it has none, to admission.
    mutating func advance(_ job: Job) {
        if job.isGated {
            if job.state == .pending { enqueueForEvaluation(job) } else { workers.schedule(job) }
        } else {
            setState(.ready, of: job)
            enqueue(job, for: .slot)
        }
    }

    /// Schedules another evaluation of `job`, or sets `hasPendingChange` if the job is not waiting for a change.
    mutating func wake(_ job: Job) {
        if job.schedulingState == .awaitingChange { advance(job) } else { job.hasPendingChange = true }
    }

    /// Detaches `job` from its worker and releases its resources until `wake(_:)` is called.
    ///
    /// - Returns: False, with no effect, if the job has been cancelled.
    mutating func awaitChange(_ job: Job, _ gateReport: GateReport) -> Bool {
        guard job.outcome == nil else { return false }
        setState(.evaluating, of: job)
        report(.waiting(gateReport), for: job)
        job.worker = nil
        releaseResources(of: job)
        job.schedulingState = .awaitingChange
        if job.hasPendingChange { advance(job) }
        return true
    }

    /// Moves `job` to the `executing` state, and sets `hasPendingEvents` to whether the caller must flush events.
    ///
    /// - Returns: False, with no effect, if the job has been cancelled or its queue is suspended.
    mutating func tryStart(_ job: Job, hasPendingEvents: inout Bool) -> Bool {
        guard job.outcome == nil, !job.queue.isSuspended else { return false }
        beginExecuting(job)
        hasPendingEvents = job.hasPendingEvents
        return true
    }

    mutating func beginExecuting(_ job: Job) {
        if let sideTable = job.sideTable {
            sideTable.latestActivity = nil
            if let acquisition = sideTable.acquisition { startCooldowns(of: acquisition) }
        }
        setState(.executing, of: job)
    }

    /// Settles `job` with `outcome`, unless it is already settled.
    ///
    /// If the job is on a worker, the worker's task is cancelled. A blocked job is dequeued and scheduled, because only
    /// a worker finalizes a job.
    mutating func cancel(_ job: Job, as outcome: OperationOutcome) {
        guard job.trySettle() else { return }
        job.outcome = outcome
        if case .cancelled(let error) = outcome { emit(.cancelled(error), for: job) }
        switch job.schedulingState {
        case .onWorker:
            scheduleDelivery(for: job)
            if let task = job.worker?.retire() { effects.append(.cancel(task)) }
        case .scheduled, .completed: break
        case .awaitingDependencies, .awaitingEvaluation, .awaitingChange, .parked, .awaitingSlot,
            .awaitingCategory, .awaitingGroupLeader, .promoted:
            deadlockDetector.unregisterWait(of: job)
            dequeue(job)
            workers.schedule(job)
            fillSlots(of: job.queue)
        }
    }

    mutating func cancelAll(of queue: QueueState, with error: any Error) {
        // Suspend the queue, so that the resources that one cancellation releases do not start another of its jobs.
        let wasSuspended = queue.isSuspended
        queue.isSuspended = true
        for job in queue.jobs.elements { cancel(job, as: .cancelled(error)) }
        queue.isSuspended = wasSuspended
    }

    /// Finishes an unobserved job and returns `nil`. An observed job stays in the `finishing` state: the caller must
    /// deliver the returned notification and then call `finish(_:)`.
    mutating func finishUnlessObserved(_ job: Job, as outcome: OperationOutcome) -> CompletionNotification? {
        if job.outcome == nil { job.outcome = outcome }
        job.worker = nil
        job.schedulingState = .completed
        job.state = .finishing
        if job.isObserved {
            return CompletionNotification(
                hasPendingEvents: job.hasPendingEvents, subscribers: job.sideTable?.subscribers ?? [])
        }
        // Finishing in the same transaction saves about 10% per unobserved operation.
        finish(job)
        return nil
    }

    /// Removes `job` from its queue, unblocks its dependents, releases its resources and resumes its awaiters.
    mutating func finish(_ job: Job) {
        job.state = .finished
        job.queue.remove(job)
        // Enqueue dependents before releasing the slot, so that they contend for it by rank.
        if !job.dependents.isEmpty { releaseDependents(of: job) }
        if job.isAttempt { transferSlot(from: job) }
        releaseResources(of: job)
        if let sideTable = job.sideTable {
            if let key = sideTable.uniqueKey { job.queue.releaseUniqueKey(key, of: job) }
            if let taskContext = sideTable.taskContext.take() { effects.append(.release(taskContext)) }
            if let completion = sideTable.completion.take() { effects.append(.fulfill(completion)) }
            if !sideTable.dependencies.isEmpty { effects.append(.release(sideTable.dependencies)) }
            if !sideTable.subscribers.isEmpty { effects.append(.release(sideTable.subscribers)) }
            sideTable.dependencies = []
            sideTable.subscribers = []
        }
        if job.queue.jobs.isEmpty, let drainPromise = job.queue.drainPromise.take() {
            effects.append(.fulfill(drainPromise))
        }
    }

    private mutating func releaseDependents(of job: Job) {
        // A slot may already be free, so the dependent with the highest priority must advance first.
        if job.dependents.contains(where: { $0.priority != .normal }) {
            job.dependents.sort { $0.rank < $1.rank }
        }
        for dependent in job.dependents {
            dependent.pendingDependencyCount -= 1
            if dependent.schedulingState != .awaitingDependencies {
                effects.append(.release(dependent))
            } else if dependent.pendingDependencyCount == 0 {
                deadlockDetector.unregisterWait(of: dependent)
                advance(dependent)
            }
        }
        job.dependents = []
    }

    /// Appends `job` to the dependents of `dependency`. Removes cancelled dependents before the array reallocates, so
    /// that a long-lived job does not retain them without bound.
    private mutating func addDependent(_ job: Job, to dependency: Job) {
        if dependency.dependents.count >= 64, dependency.dependents.count == dependency.dependents.capacity {
            effects.append(.release(dependency.dependents))
            dependency.dependents = dependency.dependents.filter {
                $0.schedulingState == .awaitingDependencies
            }
            dependency.dependents.reserveCapacity(2 * dependency.dependents.count)
        }
        dependency.dependents.append(job)
    }

    /// Sets the public state of `job`, and emits the event if the state has changed or is the job's first.
    mutating func setState(_ state: OperationState, of job: Job) {
        guard state != job.state || job.visitedStates == 0 else { return }
        job.visitedStates |= 1 << state.rawValue
        job.state = state
        if job.interests.contains(.init(entering: state)) { emit(entering: state, for: job) }
    }
}
