import Glibc

/// A detached task that runs work items in a loop, which is much cheaper than one task per job.
///
/// Cancelling a job cancels its worker's task. That cannot be undone, so the worker is retired and takes no further
/// work item. `@unchecked Sendable`: the scheduler lock guards its properties.
final class Worker: @unchecked Sendable {
    private(set) var isRetired: Bool = false
    private var task: Task<Void, Never>?

    /// A value that changes with each kernel tick (1 to 10 ms). `CLOCK_MONOTONIC_COARSE` is very cheap to read.
    private static var currentTick: Int {
        var time = timespec()
        clock_gettime(CLOCK_MONOTONIC_COARSE, &time)
        return time.tv_sec &+ time.tv_nsec
    }

    func start() {
        let task = Task.detached { await self.run() }
        let isAlreadyRetired = Scheduler.transact { _ in
            self.task = task
            return isRetired
        }
        if isAlreadyRetired { task.cancel() }
    }

    /// Marks the worker as retired and returns the task to cancel. If the task is not stored yet, returns `nil`, and
    /// `start()` cancels it. Requires the scheduler lock.
    func retire() -> Task<Void, Never>? {
        isRetired = true
        return task
    }

    private func run() async {
        let firstTick = Self.currentTick
        var nextItem = Scheduler.transact { scheduler in
            scheduler.workers.hasUnstartedWorker = false
            return scheduler.dequeueWorkItem(for: self)
        }
        while let workItem = nextItem.take() {
            let job = workItem.job
            var outcome: OperationOutcome?
            if workItem.isDeliveryOnly {
                job.transactAndNotify { _ in }
            } else if let proposed = await job.runWorkItem(workItem) {
                outcome = job.finalize(as: proposed)
            }
            // Exit after one tick to yield the thread to other tasks, or if the body cancelled its own task.
            let shouldContinue = Self.currentTick == firstTick && !Task.isCancelled
            let notification: Scheduler.CompletionNotification? = Scheduler.transact { scheduler in
                if let outcome, let notification = scheduler.finishUnlessObserved(job, as: outcome) {
                    return notification
                }
                if shouldContinue { nextItem = scheduler.dequeueWorkItem(for: self) }
                return nil
            }
            if let notification, let outcome {
                if notification.hasPendingEvents { await job.flushEvents() }
                job.notifyCompletion(outcome, to: notification.subscribers)
                Scheduler.transact { scheduler in
                    scheduler.finish(job)
                    if shouldContinue { nextItem = scheduler.dequeueWorkItem(for: self) }
                }
            }
            // The job's value must not be deinitialized under the lock.
            withExtendedLifetime(job) {}
        }
    }
}
