import Synchronization

/// The resources that are allocated to a job.
enum ResourceAllocation: UInt8 {
    case unallocated
    /// Its exclusion categories, which it needs in order to prompt and to run preparations.
    case categories
    /// Its categories and one of its queue's concurrency slots.
    case slot
}

/// The scheduler's record of one added operation.
///
/// `@unchecked Sendable`: the scheduler lock guards the mutable properties, with two exceptions. The job's current
/// worker has exclusive access to `operation`, `condition`, `hasSingleCondition`, `gate` and `value` until the job
/// finishes. The thread that delivers events reads `observer` without the lock, which is safe because the worker
/// replaces it only after the last delivery.
///
/// Release builds skip exclusivity checks on the most accessed properties, which saves over 10% per operation.
final class Job: @unchecked Sendable {
    /// What a job is blocked on, and therefore which scheduler list contains it.
    enum SchedulingState: UInt8 {
        /// In the `dependents` of each unfinished dependency.
        case awaitingDependencies
        /// In `QueueState.unevaluated`.
        case awaitingEvaluation
        /// In no list. `wake()` reschedules it when a condition changes or a timer expires.
        case awaitingChange
        /// In `QueueState.parked`.
        case parked
        /// In `QueueState.ready`.
        case awaitingSlot
        /// In the `waiters` of the semaphore of its `blockedRequest`.
        case awaitingCategory
        /// A follower in its `waiterGroup`.
        case awaitingGroupLeader
        /// In `CategoryTable.promoted`, which is empty between transactions.
        case promoted
        /// In a run queue of the `WorkerPool`.
        case scheduled
        /// Being evaluated or executed by its `worker`.
        case onWorker
        /// Finishing or finished.
        case completed
    }

    /// Rarely used fields. Allocating them lazily halves the memory of a pending job.
    final class SideTable {
        var name: String?
        var subject: Subject?
        var waitPolicy: WaitPolicy = .never
        var waitDelegate: (any WaitDelegate)?
        var dependencies: [Job] = []
        var categories: [ExclusionCategory] = []
        /// The allocation that the job has requested, until it acquires its categories.
        var requestedAllocation: ResourceAllocation?
        /// The categories that have blocked the current request. They select the `waiterGroup`.
        var contendedCategories: [ExclusionCategory] = []
        var waiterGroup: CategoryWaiterGroup?
        /// The request that the job is blocked on, in the `awaitingCategory` state.
        var blockedRequest: CategoryRequest?
        var acquisition: CategoryAcquisition?
        /// Fulfilled when the job finishes. The first task that awaits the job creates it.
        var completion: Promise<Void>?
        /// Undelivered events that follow the packed states in `pendingEvents`.
        var overflowEvents: [OperationEvent] = []
        /// Awaited by the job's worker while another thread is delivering the job's events.
        var deliveryCompletion: Promise<Void>?
        var subscribers: [EventStreamSubscriber] = []
        /// The latest event that describes what the job is doing, for snapshots and new subscribers.
        var latestActivity: OperationEvent?
        /// The retry or repeat job that this job is an attempt of.
        var coordinator: Job?
        /// For a retry or repeat job, the attempt in progress.
        var currentAttempt: Job?
        var uniqueKey: String?
        var taskContext: TaskContextCapture?
        /// The time at which the job was added. It is set only if an observer needs it.
        var enqueueTime: Duration?
        var hadDependencies: Bool = false

        /// The categories to acquire for `requestedAllocation`. Rate limits are acquired only together with the slot.
        var requestedCategories: [ExclusionCategory] {
            requestedAllocation == .slot ? categories : categories.filter { $0.cooldown == nil }
        }
    }

    let queue: QueueState
    /// Set by a cancellation, or else when the job starts finishing.
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var outcome: OperationOutcome?
    let priority: OperationPriority
    private let settledFlag: Atomic<Bool> = Atomic(false)
    var state: OperationState = .pending
    /// A bit mask of the states that the job has entered, indexed by raw value.
    var visitedStates: UInt8 = 0
    var schedulingState: SchedulingState = .awaitingDependencies
    var allocation: ResourceAllocation = .unallocated
    /// Whether the job has conditions to evaluate. Unlike `gate`, the scheduler may read this.
    var isGated: Bool = false
    /// Whether `condition` is a single condition with no wait policy, which may be evaluated without a `Gate`.
    var hasSingleCondition: Bool = false
    /// Whether the job has an observer, or has ever had a subscriber.
    var isObserved: Bool = false
    /// Whether the job is in `QueueState.reservations`.
    var reservesSlot: Bool = false
    var requiresCategories: Bool = false
    /// Whether the job has a `coordinator`. Unlike that property, this can be read without the lock.
    var isAttempt: Bool = false
    /// Whether `wake()` was called outside the `awaitingChange` state. It prevents a lost wake-up.
    var hasPendingChange: Bool = false
    /// The union of the event kinds that the job's observers and subscribers receive.
    var interests: OperationEvent.Kinds = []
    var pendingDependencyCount: Int32 = 0
    /// The job's position in `QueueState.jobs`.
    var jobListIndex: Int = 0
    var id: Int = 0
    /// The FIFO order of the job: its `id`, or for a first attempt its coordinator's sequence number.
    var sequenceNumber: Int = 0
    /// The job's position in the one `IndexedPriorityQueue` that contains it.
    var position: Int = 0
    var dependents: [Job] = []
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var worker: Worker?
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var pendingEvents: PendingEventQueue = PendingEventQueue()
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var sideTable: SideTable?
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var gate: Gate?
    /// The conjunction of the job's conditions, until a `Gate` is created from it.
    ///
    /// Neither this nor `observer` is an array, so that a single small value needs no heap allocation. Memory that the
    /// caller allocates and a worker frees is expensive: two arrays made an operation a third slower.
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var condition: any OperationCondition = Placeholder()
    /// The job's only observer, or an `ObserverGroup`.
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var observer: any OperationObserver = Placeholder()
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var operation: any AsyncOperation
    /// The operation's return value. It is not optional, for the reason given at `Placeholder`.
    #if !DEBUG
        @exclusivity(unchecked)
    #endif
    var value: any Sendable = ()

    init(_ operation: consuming any AsyncOperation, queue: QueueState, priority: OperationPriority) {
        self.queue = queue
        self.priority = priority
        self.operation = operation
        if queue.inheritsTaskContext { ensureSideTable().taskContext = TaskContextCapture() }
    }

    var name: String { sideTable?.name ?? "operation \(id)" }

    /// The job's subject. Reading it acquires the scheduler lock, which is not recursive.
    var subject: Subject? { Scheduler.transact { _ in sideTable?.subject } }

    /// The sort key in a queue, lowest first: the negated priority in the top 6 bits, then the sequence number.
    var rank: Int { sequenceNumber - Int(priority.rawValue) << 58 }

    /// The running job that this one is a child or an attempt of.
    var parent: Job? { sideTable?.coordinator ?? queue.parent }

    var ancestors: some Sequence<Job> { sequence(first: self, next: \.parent).dropFirst() }

    var unfinishedDependencies: [Job] { sideTable?.dependencies.filter { $0.state != .finished } ?? [] }

    var hasRateLimit: Bool {
        requiresCategories && sideTable?.categories.contains { $0.cooldown != nil } == true
    }

    /// Whether the outcome has been decided. It can be read without the lock.
    var isSettled: Bool { settledFlag.load(ordering: .relaxed) }

    func ensureSideTable() -> SideTable {
        if let sideTable { return sideTable }
        let newTable = SideTable()
        sideTable = newTable
        return newTable
    }

    /// Atomically sets `isSettled`, and returns whether this call set it. If so, the caller decides the outcome.
    ///
    /// This resolves the race between completion and cancellation without making the worker acquire the lock.
    func trySettle() -> Bool { !settledFlag.exchange(true, ordering: .relaxed) }

    func cancel(with error: any Error) { transactAndNotify { $0.cancel(self, as: .cancelled(error)) } }

    func emit(_ event: OperationEvent) { transactAndNotify { $0.report(event, for: self) } }

    /// Requests another evaluation of the job's conditions.
    func wake() { Scheduler.transact { $0.wake(self) } }
}

extension Job: Hashable, PriorityQueueElement {
    static func == (left: Job, right: Job) -> Bool { left === right }

    func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
