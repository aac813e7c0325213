extension Job {
    /// Adds the job under a unique key, which is also an exclusion category, so that jobs with one key never overlap.
    ///
    /// - Parameter type: The operation's `Success` type, which an existing job must have in order to be reused.
    /// - Returns: The existing job if it is reused, and otherwise this job.
    func add(as uniqueness: Uniqueness, returning type: Any.Type) -> Job {
        let key = uniqueness.key
        let sideTable = ensureSideTable()
        sideTable.uniqueKey = key
        requiresCategories = true
        sideTable.categories.append(ExclusionCategory(uniqueKey: key, in: queue))
        return Scheduler.transact { scheduler in
            var conflictError: (any Error)?
            if !queue.isClosed, let existing = queue.uniqueJobs[key], !existing.job.isSettled {
                switch uniqueness {
                case .keepingExisting where existing.type == type: return existing.job
                case .keepingExisting:
                    conflictError = RequestError(
                        .conflict,
                        "the key \(key.quoted) belongs to an operation that returns \(existing.type), not \(type)",
                        remedy: "use another key")
                case .replacingExisting: scheduler.cancelDeferringHandlers(existing.job)
                }
            }
            if !queue.isClosed, conflictError == nil { queue.uniqueJobs[key] = (self, type) }
            scheduler.add(self, failingWith: conflictError)
            return self
        }
    }
}

extension Scheduler {
    /// Cancels `job`, but cancels its task asynchronously. `Task.cancel()` runs cancellation handlers on the calling
    /// thread, and `add` must not run user code.
    fileprivate mutating func cancelDeferringHandlers(_ job: Job) {
        let firstNewEffect = effects.count
        cancel(job, as: .cancelled(CancellationError()))
        for index in firstNewEffect..<effects.count {
            if case .cancel(let task) = effects[index] { effects[index] = .cancelAsynchronously(task) }
        }
    }
}
