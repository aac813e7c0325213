/// The dispatch of runnable jobs to workers.
extension Scheduler {
    /// A job and a snapshot of its lock-guarded state, which the worker can read without the lock.
    struct WorkItem {
        let job: Job
        /// Whether the worker only delivers the job's pending events, leaving its scheduling state unchanged.
        var isDeliveryOnly: Bool = false
        var allocation: ResourceAllocation = .unallocated
        var hasPendingEvents: Bool = false
        var sideTable: Job.SideTable?
    }

    /// Returns the next work item, or `nil` if there is none or `worker` is retired.
    ///
    /// Event deliveries come first. Jobs of suspended queues are parked and skipped, unless they are cancelled.
    mutating func dequeueWorkItem(for worker: Worker) -> WorkItem? {
        guard !worker.isRetired else { return nil }
        if let job = workers.deliveries.popFirst() {
            job.pendingEvents.isScheduled = false
            return WorkItem(job: job, isDeliveryOnly: true)
        }
        while let job = workers.popJob() {
            let isCancelled = job.outcome != nil
            if job.queue.isSuspended, !isCancelled {
                park(job)
                continue
            }
            job.schedulingState = .onWorker
            job.worker = worker
            job.hasPendingChange = false
            if !isCancelled, !job.isGated { beginExecuting(job) }
            if !isCancelled, job.isGated, job.allocation != .slot { setState(.evaluating, of: job) }
            return WorkItem(
                job: job, allocation: job.allocation, hasPendingEvents: job.hasPendingEvents,
                sideTable: job.sideTable)
        }
        return nil
    }
}
