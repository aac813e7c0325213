/// The scheduler's record of one queue.
///
/// `@unchecked Sendable`: the scheduler lock guards the mutable properties. A job is in at most one of `ready`,
/// `unevaluated`, `reservations` and `parked`, each of which is ordered by `Job.rank`.
///
/// Release builds skip exclusivity checks on the job lists, which saves about 20% per operation.
final class QueueState: @unchecked Sendable {
    let clock: OperationClock
    let observers: [any OperationObserver]
    let inheritsTaskContext: Bool
    /// For a queue of child operations, the running job that owns it.
    let parent: Job?
    /// The number of concurrency slots, or `Int.max` for no limit.
    var maxConcurrent: Int
    var slotsInUse: Int = 0
    var isSuspended: Bool = false
    /// Whether new jobs are rejected, except attempts of existing ones.
    var isClosed: Bool = false
    /// Every unfinished job, oldest first.
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    private(set) var jobs: RingBuffer<Job> = RingBuffer()
    /// Jobs that are waiting for a slot.
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var ready: IndexedPriorityQueue<Job> = IndexedPriorityQueue()
    /// Jobs whose first evaluation is deferred until a slot is available, to avoid evaluating them twice.
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var unevaluated: IndexedPriorityQueue<Job> = IndexedPriorityQueue()
    /// Jobs whose first evaluation is scheduled or in progress. Each reserves a slot against later jobs.
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var reservations: IndexedPriorityQueue<Job> = IndexedPriorityQueue()
    /// Jobs that would be evaluated if the queue were not suspended.
    var parked: IndexedPriorityQueue<Job> = IndexedPriorityQueue()
    var stallDetector: StallDetectorState = StallDetectorState()
    /// For each unique key, the unfinished job that has it and the type of that job's value.
    var uniqueJobs: [String: (job: Job, type: Any.Type)] = [:]
    /// Fulfilled and cleared when `jobs` becomes empty.
    var drainPromise: Promise<Void>?
    /// Once set, every added job is cancelled with this error.
    var rejectionError: (any Error)?

    init(
        maxConcurrent: Int, clock: OperationClock, observers: [any OperationObserver],
        inheritsTaskContext: Bool, parent: Job?
    ) {
        self.maxConcurrent = maxConcurrent
        self.clock = clock
        self.observers = observers
        self.inheritsTaskContext = inheritsTaskContext
        self.parent = parent
    }

    var hasFreeSlot: Bool { slotsInUse < maxConcurrent && !isSuspended }

    /// Whether a slot remains free after subtracting `reservations`.
    var hasUnreservedSlot: Bool { slotsInUse + reservations.count < maxConcurrent && !isSuspended }

    /// Whether a ready job is waiting although a slot is free, because earlier jobs are still being evaluated.
    var isBlockedByReservations: Bool { hasFreeSlot && !ready.isEmpty }

    /// Returns whether a job with `rank` can take a slot now without overtaking a job of lower rank.
    func hasSlot(forRank rank: Int) -> Bool {
        hasFreeSlot && rank <= ready.firstRank && rank < unevaluated.firstRank
            && (hasUnreservedSlot || rank < reservations.firstRank)
    }

    func insert(_ job: Job) {
        jobs.compactIfSparse { $0.jobListIndex = $1 }
        job.jobListIndex = jobs.append(job)
    }

    func remove(_ job: Job) { jobs.remove(at: job.jobListIndex) }

    /// Removes `key` from `uniqueJobs`, unless another job has replaced `job`.
    func releaseUniqueKey(_ key: String, of job: Job) {
        guard let index = uniqueJobs.index(forKey: key), uniqueJobs[index].value.job === job else { return }
        uniqueJobs.remove(at: index)
    }
}
