/// Admission control: the allocation of concurrency slots.
///
/// Invariant: between transactions, a ready job waits while its running queue has a free slot only if an earlier job
/// has not completed its first evaluation.
extension Scheduler {
    /// The result of `requestAllocation(_:for:mayWait:)`.
    enum AdmissionResult {
        case granted
        /// The job was enqueued and detached from its worker. It is rescheduled later.
        case queued
        /// The request would block, and `mayWait` was false.
        case wouldWait
        case cancelled
    }

    /// Upgrades or downgrades the allocation of `job`, which must be on a worker.
    ///
    /// If the request cannot be granted at once and `mayWait` is true, the job releases its resources before it is
    /// enqueued, so that it never holds some while waiting for others.
    mutating func requestAllocation(_ allocation: ResourceAllocation, for job: Job, mayWait: Bool)
        -> AdmissionResult
    {
        guard job.outcome == nil else { return .cancelled }
        setState(allocation == .slot ? .ready : .evaluating, of: job)
        let queue = job.queue
        defer { fillSlots(of: queue) }
        // A rate limit is acquired only together with the slot, so a job that has one must enqueue again.
        if job.allocation != .unallocated, !job.hasRateLimit,
            allocation == .slot ? queue.hasFreeSlot : !queue.isSuspended
        {
            job.allocation = allocation
            queue.slotsInUse += allocation == .slot ? 1 : -1
            return .granted
        }
        guard mayWait else { return .wouldWait }
        if job.allocation != .unallocated { releaseResources(of: job) }
        removeReservation(of: job)
        enqueue(job, for: allocation)
        if job.schedulingState == .onWorker { return .granted }
        job.worker = nil
        leaveWaitQueues(job)
        return .queued
    }

    /// Records a request for `allocation`, and grants it now or blocks `job` until it is available.
    mutating func enqueue(_ job: Job, for allocation: ResourceAllocation) {
        if job.requiresCategories { job.sideTable?.requestedAllocation = allocation }
        tryAcquire(job, for: allocation)
    }

    /// Defers the first evaluation of `job` until a slot is available. An unlimited queue schedules it at once.
    mutating func enqueueForEvaluation(_ job: Job) {
        guard job.queue.maxConcurrent != .max else { return workers.schedule(job) }
        job.schedulingState = .awaitingEvaluation
        job.queue.unevaluated.insert(job, rank: job.rank)
        fillSlots(of: job.queue)
    }

    /// Schedules the first evaluation of `job`, and reserves a slot so that later jobs do not overtake it.
    mutating func reserveSlotAndSchedule(_ job: Job) {
        job.reservesSlot = true
        job.queue.reservations.insert(job, rank: job.rank)
        workers.schedule(job)
    }

    /// Removes a blocked job from the wait queue that contains it.
    mutating func dequeue(_ job: Job) {
        switch job.schedulingState {
        case .parked: job.queue.parked.remove(job)
        case .awaitingEvaluation: job.queue.unevaluated.remove(job)
        case .awaitingSlot: job.queue.ready.remove(job)
        case .promoted: categories.promoted.remove(job)
        default: break
        }
        if job.requiresCategories { stopWaitingForCategories(job) }
    }

    /// Releases the slot, the reservation and the categories of `job`, and admits the jobs that this unblocks.
    mutating func releaseResources(of job: Job) {
        if job.allocation == .slot { job.queue.slotsInUse -= 1 }
        job.allocation = .unallocated
        removeReservation(of: job)
        if let acquisition = job.sideTable?.acquisition.take() { releaseAcquisition(acquisition) }
        fillSlots(of: job.queue)
    }

    /// Releases the slot of a running job that is only waiting for a delay or an attempt. It retains its categories.
    mutating func releaseSlot(of job: Job) {
        guard job.allocation == .slot else { return }
        job.allocation = .categories
        job.queue.slotsInUse -= 1
        fillSlots(of: job.queue)
    }

    /// Transfers the slot of a finished attempt to its coordinator, so that later jobs do not overtake the
    /// coordinator's dependents.
    mutating func transferSlot(from attempt: Job) {
        guard attempt.allocation == .slot, let coordinator = attempt.sideTable?.coordinator,
            coordinator.allocation == .categories
        else { return }
        attempt.allocation = .categories
        coordinator.allocation = .slot
    }

    /// Assigns the free slots of `queue` in rank order, by admitting ready jobs and starting first evaluations.
    mutating func fillSlots(of queue: QueueState) {
        while queue.hasFreeSlot {
            if queue.hasSlot(forRank: queue.ready.firstRank), let job = queue.ready.popFirst() {
                admit(job, to: .slot)
                // The new leader of the job's waiter group may be older than the next ready job.
                if categories.hasPromotions { processPromotions() }
            } else if queue.hasUnreservedSlot, let job = queue.unevaluated.popFirst() {
                reserveSlotAndSchedule(job)
            } else {
                break
            }
        }
        if !queue.unevaluated.isEmpty || !queue.reservations.isEmpty { armStallTimer(of: queue) }
    }

    mutating func setSuspended(_ isSuspended: Bool, _ queue: QueueState) {
        // Enqueue parked jobs while the queue is still suspended, so that none starts out of order.
        var contenders: [Job] = []
        while !isSuspended, let job = queue.parked.popFirst() {
            if job.sideTable?.requestedAllocation != nil {
                contenders.append(job)
            } else {
                enqueueForEvaluation(job)
            }
        }
        queue.isSuspended = isSuspended
        fillSlots(of: queue)
        // Promotion orders them by sequence number with the followers in their waiter groups.
        for job in contenders { promote(job) }
    }

    /// Releases all resources of a job whose queue is suspended, and blocks the job until the queue resumes.
    mutating func park(_ job: Job) {
        releaseResources(of: job)
        guard job.isGated else { return enqueue(job, for: .slot) }
        leaveWaitQueues(job)
        job.schedulingState = .parked
        job.queue.parked.insert(job, rank: job.rank)
    }

    /// Admits `job`, or blocks it if it needs a slot and cannot have one, or if its queue is suspended.
    mutating func tryAcquire(_ job: Job, for allocation: ResourceAllocation) {
        let queue = job.queue
        if allocation == .slot, !queue.hasSlot(forRank: job.rank) {
            job.schedulingState = .awaitingSlot
            queue.ready.insert(job, rank: job.rank)
            deadlockDetector.registerIndirectWait(of: job)
            if !queue.reservations.isEmpty { armStallTimer(of: queue) }
        } else if queue.isSuspended {
            park(job)
        } else {
            admit(job, to: allocation)
        }
    }

    /// Acquires the categories and, if requested, the slot atomically, and makes `job` runnable. If a category is
    /// unavailable, the job waits for it and holds nothing. The caller must have checked that the slot is free.
    mutating func admit(_ job: Job, to allocation: ResourceAllocation) {
        if job.requiresCategories, !acquireCategories(for: job) { return }
        job.allocation = allocation
        if allocation == .slot {
            job.queue.slotsInUse += 1
            job.queue.stallDetector.hasProgressed = true
        }
        if job.worker == nil { workers.schedule(job) } else { job.schedulingState = .onWorker }
    }

    /// Removes `job` from the wait queues of contended conditions, such as file locks, so that it does not block their
    /// other waiters while it is blocked in the scheduler.
    private mutating func leaveWaitQueues(_ job: Job) {
        if let entries = job.gate?.leaveWaitQueues() { effects.append(.release(entries)) }
    }

    private mutating func removeReservation(of job: Job) {
        guard job.reservesSlot else { return }
        job.reservesSlot = false
        job.queue.reservations.remove(job)
    }
}
