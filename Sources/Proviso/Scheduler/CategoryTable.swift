/// The process-wide table of category semaphores and waiter groups. Entries are removed when they become unused.
struct CategoryTable: ~Copyable {
    /// The top-level semaphores. Child semaphores are stored in their parent acquisition.
    var semaphores: [ExclusionCategory.Key: CategorySemaphore] = [:]
    var waiterGroups: [CategoryWaiterGroup.Key: CategoryWaiterGroup] = [:]
    /// Jobs that must retry acquisition before the current transaction ends, by sequence number: new leaders of waiter
    /// groups, and parked jobs of a queue that has resumed.
    var promoted: IndexedPriorityQueue<Job> = IndexedPriorityQueue()

    var hasPromotions: Bool { !promoted.isEmpty }

    /// Returns the first request of `job` that would block, or `nil` if it can acquire all of its categories.
    ///
    /// A request blocks if no permit is available, or if an older job with a lower limit is waiting (FIFO fairness).
    func firstBlockedRequest(for job: Job) -> (category: ExclusionCategory, request: CategoryRequest)? {
        for category in job.sideTable?.requestedCategories ?? [] {
            let key = category.key(on: job.queue.clock)
            guard let semaphore = findSemaphore(key, under: findParentAcquisition(of: key, for: job)) else {
                continue
            }
            let request = semaphore.request(for: category)
            if !request.isAvailable || semaphore.waiters.firstRank < job.sequenceNumber {
                return (category, request)
            }
        }
        return nil
    }

    /// Returns the request of `job` for `category`, creating the semaphore if needed. It increments the semaphore's
    /// `referenceCount`, and does not acquire a permit.
    mutating func makeRequest(_ category: ExclusionCategory, for job: Job) -> CategoryRequest {
        let key = category.key(on: job.queue.clock)
        let parentAcquisition = findParentAcquisition(of: key, for: job)
        let semaphore =
            findSemaphore(key, under: parentAcquisition)
            ?? CategorySemaphore(category, key: key, parentAcquisition: parentAcquisition)
        if semaphore.referenceCount == 0 {
            if let parentAcquisition {
                parentAcquisition.childSemaphores[key] = semaphore
                parentAcquisition.referenceCount += 1
            } else {
                semaphores[key] = semaphore
            }
        }
        semaphore.referenceCount += 1
        return semaphore.request(for: category)
    }

    /// Returns the acquisition of the nearest ancestor of `job` that holds `key`. Rate limits are not re-entrant.
    private func findParentAcquisition(of key: ExclusionCategory.Key, for job: Job) -> CategoryAcquisition? {
        guard job.parent != nil, key.cooldown == nil else { return nil }
        return job.ancestors.lazy.compactMap { $0.sideTable?.acquisition }.first {
            $0.requests.contains { $0.semaphore.key == key }
        }
    }

    private func findSemaphore(_ key: ExclusionCategory.Key, under parentAcquisition: CategoryAcquisition?)
        -> CategorySemaphore?
    {
        if let parentAcquisition { parentAcquisition.childSemaphores[key] } else { semaphores[key] }
    }
}
