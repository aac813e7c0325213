/// The state machine that schedules the jobs of every queue in the process.
///
/// A job waits for its dependencies, has its conditions evaluated on a `Worker`, acquires its exclusion categories and
/// a slot of its queue, and executes on a worker. While blocked it has no task, only an entry in the list that its
/// `Job.SchedulingState` names.
///
/// Locking: there is one instance under one non-recursive mutex, because a slot and categories that span queues must be
/// acquired atomically. The mutex also guards `Job`, `QueueState`, `Worker` and the category types. A transition never
/// runs user code: it appends to `effects`, which `transact(_:)` performs after unlocking.
struct Scheduler: ~Copyable {
    /// A side effect that is deferred until the lock has been released.
    enum Effect {
        case start(Worker)
        case cancel(Task<Void, Never>)
        /// Cancels the task from a detached task, so that its cancellation handlers do not run on the calling thread.
        case cancelAsynchronously(Task<Void, Never>)
        case fulfill(Promise<Void>)
        /// Runs a transition after a delay on the given clock.
        indirect case after(Duration, OperationClock, @Sendable (inout Scheduler) -> Void)
        /// Retains a value until after unlocking, so that its deinitializer does not run under the lock.
        case release(Any)
    }

    private static let shared: Locked<Scheduler> = Locked(Scheduler())

    var effects: [Effect] = []
    var lastID: Int = 0
    var workers: WorkerPool = WorkerPool()
    var categories: CategoryTable = CategoryTable()
    var deadlockDetector: DeadlockDetector = DeadlockDetector()

    /// Runs `transition` under the lock, processes promotions and deadlocks, starts a worker if one is needed, and
    /// performs the effects after unlocking. `transition` must not call this function.
    ///
    /// Forced inlining, here and on the rest of a worker's path, saves over 10% per operation.
    @inline(__always)
    static func transact<Result>(_ transition: (inout Scheduler) -> Result) -> Result {
        var effects: [Effect] = []
        let result = shared.withBackoffLock { scheduler in
            let result = transition(&scheduler)
            if scheduler.categories.hasPromotions { scheduler.processPromotions() }
            if scheduler.deadlockDetector.hasNewWaiters { scheduler.breakDeadlocks() }
            if let worker = scheduler.workers.makeWorkerIfNeeded() {
                scheduler.effects.append(.start(worker))
            }
            if !scheduler.effects.isEmpty { swap(&effects, &scheduler.effects) }
            return result
        }
        if !effects.isEmpty { perform(effects) }
        return result
    }

    private static func perform(_ effects: [Effect]) {
        for effect in effects {
            switch effect {
            case .start(let worker): worker.start()
            case .cancel(let task): task.cancel()
            case .cancelAsynchronously(let task): Task.detached { task.cancel() }
            case .fulfill(let promise): promise.fulfill(())
            case .after(let delay, let clock, let transition):
                clock.schedule(at: clock.time(after: delay)) { transact(transition) }
            case .release: break
            }
        }
    }
}
