/// The acquisition and release of exclusion categories, including concurrency limits and rate limits.
extension Scheduler {
    /// Acquires all requested categories of `job` and returns true, or acquires none, blocks the job and returns false.
    mutating func acquireCategories(for job: Job) -> Bool {
        guard let sideTable = job.sideTable else { return true }
        if let (category, request) = categories.firstBlockedRequest(for: job) {
            addWaiter(job, for: category, request)
            return false
        }
        let acquisition = CategoryAcquisition(
            of: job, sideTable.requestedCategories.map { categories.makeRequest($0, for: job) })
        for request in acquisition.requests {
            request.semaphore.acquire(limit: request.limit)
            request.semaphore.holders.insert(acquisition)
        }
        sideTable.acquisition = acquisition
        clearCategoryRequest(of: job)
        return true
    }

    /// Cancels the pending category request of `job`.
    mutating func stopWaitingForCategories(_ job: Job) {
        let blockedRequest = job.sideTable?.blockedRequest.take()
        blockedRequest?.semaphore.waiters.remove(job)
        clearCategoryRequest(of: job)
        // The next waiter may have a higher limit, and so be able to acquire the category now.
        if let blockedRequest { wakeWaiters(for: [blockedRequest], preferring: job.queue) }
    }

    /// Makes `job` retry acquisition before the current transaction ends, in sequence number order.
    mutating func promote(_ job: Job) {
        job.schedulingState = .promoted
        categories.promoted.insert(job, rank: job.sequenceNumber)
    }

    /// Retries acquisition for every promoted job, including those that are promoted as a result.
    mutating func processPromotions() { while categories.hasPromotions { processNextPromotion() } }

    /// Moves the rate-limit permits of `acquisition` to timers, which release them one cooldown after the job's start,
    /// regardless of when it finishes.
    mutating func startCooldowns(of acquisition: CategoryAcquisition) {
        guard acquisition.requests.contains(where: { $0.semaphore.category.cooldown != nil }) else { return }
        let queue = acquisition.job.queue
        for request in acquisition.requests {
            guard let cooldown = request.semaphore.category.cooldown else { continue }
            request.semaphore.holders.remove(acquisition)
            let key = request.semaphore.key
            let limit = request.limit
            effects.append(
                .after(cooldown, queue.clock) { scheduler in
                    guard let semaphore = scheduler.categories.semaphores[key] else { return }
                    scheduler.releasePermits(
                        [CategoryRequest(semaphore: semaphore, limit: limit)], preferring: queue)
                })
        }
        acquisition.requests.removeAll { $0.semaphore.category.cooldown != nil }
    }

    /// Decrements the reference count of `acquisition`. At 0, releases its permits to the oldest waiters.
    mutating func releaseAcquisition(_ acquisition: CategoryAcquisition) {
        acquisition.referenceCount -= 1
        guard acquisition.referenceCount == 0 else { return }
        for request in acquisition.requests { request.semaphore.holders.remove(acquisition) }
        releasePermits(acquisition.requests, preferring: acquisition.job.queue)
        effects.append(.release(acquisition))
    }

    private mutating func releasePermits(_ requests: [CategoryRequest], preferring queue: QueueState) {
        for request in requests { request.semaphore.release(limit: request.limit) }
        wakeWaiters(for: requests, preferring: queue)
        for request in requests { releaseReference(to: request.semaphore) }
    }

    /// Retries acquisition for the waiters that `requests` have unblocked and for promoted jobs, oldest first.
    private mutating func wakeWaiters(for requests: [CategoryRequest], preferring queue: QueueState) {
        while true {
            let waiter = requests.lazy.compactMap { $0.semaphore.waiters.first }
                .filter { $0.sideTable?.blockedRequest?.isAvailable == true }
                .min { $0.sequenceNumber < $1.sequenceNumber }
            if categories.promoted.firstRank < waiter?.sequenceNumber ?? .max {
                processNextPromotion()
            } else if let waiter {
                wakeWaiter(waiter, preferring: queue)
            } else {
                return
            }
        }
    }

    /// Retries acquisition for `waiter`, unless `queue` has a free slot for a ready job of lower rank. Then that job is
    /// admitted instead, and `waiter` stays enqueued.
    private mutating func wakeWaiter(_ waiter: Job, preferring queue: QueueState) {
        if let contender = queue.ready.first, contender.rank < waiter.rank,
            queue.hasSlot(forRank: contender.rank)
        {
            queue.ready.remove(contender)
            admit(contender, to: .slot)
        } else {
            waiter.sideTable?.blockedRequest.take()?.semaphore.waiters.remove(waiter)
            deadlockDetector.unregisterWait(of: waiter)
            tryAcquire(waiter, for: waiter.sideTable?.requestedAllocation ?? .slot)
        }
    }

    private mutating func processNextPromotion() {
        guard let job = categories.promoted.popFirst() else { return }
        tryAcquire(job, for: job.sideTable?.requestedAllocation ?? .slot)
    }

    /// Adds `job` to its waiter group and, if it is the leader, to the wait queue of the semaphore of `request`.
    private mutating func addWaiter(_ job: Job, for category: ExclusionCategory, _ request: CategoryRequest) {
        let sideTable = job.ensureSideTable()
        if !sideTable.contendedCategories.contains(category) {
            leaveWaiterGroup(job)
            sideTable.contendedCategories.append(category)
        }
        if sideTable.waiterGroup == nil {
            let key = CategoryWaiterGroup.Key(of: job)
            let group = categories.waiterGroups[key] ?? CategoryWaiterGroup(key: key)
            if group.leader == nil { categories.waiterGroups[key] = group }
            group.insert(job)
        }
        guard sideTable.waiterGroup?.leader === job else {
            return deadlockDetector.registerIndirectWait(of: job)
        }
        job.schedulingState = .awaitingCategory
        sideTable.blockedRequest = request
        request.semaphore.waiters.insert(job, rank: job.sequenceNumber)
        deadlockDetector.registerWait(of: job)
    }

    private mutating func clearCategoryRequest(of job: Job) {
        leaveWaiterGroup(job)
        job.sideTable?.requestedAllocation = nil
        job.sideTable?.contendedCategories = []
    }

    private mutating func leaveWaiterGroup(_ job: Job) {
        guard let group = job.sideTable?.waiterGroup.take() else { return }
        if let successor = group.remove(job) { promote(successor) }
        guard group.leader == nil else { return }
        categories.waiterGroups[group.key] = nil
        if group.key.ancestorAcquisition != nil { effects.append(.release(group)) }
    }

    /// Decrements the reference count of `semaphore`. At 0, removes it and releases any parent acquisition.
    private mutating func releaseReference(to semaphore: CategorySemaphore) {
        semaphore.referenceCount -= 1
        guard semaphore.referenceCount == 0 else { return }
        guard let parentAcquisition = semaphore.parentAcquisition else {
            categories.semaphores[semaphore.key] = nil
            return
        }
        parentAcquisition.childSemaphores[semaphore.key] = nil
        releaseAcquisition(parentAcquisition)
    }
}
