/// Runs operations once their dependencies have finished and their conditions are satisfied.
///
/// Operations continue to run after the queue is deinitialized. If the queue is suspended at that time, they are
/// cancelled, because it can no longer be resumed.
public final class AsyncOperationQueue: Sendable {
    let state: QueueState
    /// Whether deinitializing this instance cancels a suspended queue. False for internal wrappers of a `QueueState`.
    private let isOwner: Bool

    /// Creates a queue.
    ///
    /// - Parameters:
    ///   - maxConcurrent: See ``maxConcurrent``.
    ///   - clock: The clock for timeouts, delays and deadlines on this queue.
    ///   - observers: Observers of every operation that is added.
    ///   - inheritsTaskContext: Whether each body inherits the task-local values and priority of the task that added
    ///     it. That requires a task for each pending operation, which costs several times the time and memory.
    public convenience init(
        maxConcurrent: Int? = nil, clock: OperationClock = .continuous,
        observers: [any OperationObserver] = [], inheritsTaskContext: Bool = false
    ) {
        let state = QueueState(
            maxConcurrent: Self.slotLimit(for: maxConcurrent), clock: clock, observers: observers,
            inheritsTaskContext: inheritsTaskContext, parent: nil)
        self.init(state, isOwner: true)
    }

    init(_ state: QueueState, isOwner: Bool) {
        self.state = state
        self.isOwner = isOwner
    }

    deinit { if isOwner, isSuspended { cancelAll() } }

    /// The maximum number of concurrently executing operations, or `nil` for no limit. Values below 1 are clamped to 1.
    ///
    /// Lowering it does not affect operations that are already executing.
    public var maxConcurrent: Int? {
        get { Scheduler.transact { _ in state.maxConcurrent == .max ? nil : state.maxConcurrent } }
        set {
            Scheduler.transact { scheduler in
                state.maxConcurrent = Self.slotLimit(for: newValue)
                scheduler.fillSlots(of: state)
            }
        }
    }

    /// Whether the queue is suspended.
    public var isSuspended: Bool { Scheduler.transact { _ in state.isSuspended } }

    /// Stops evaluating and starting operations. Those in progress continue, and cancellation still takes effect.
    public func suspend() { Scheduler.transact { $0.setSuspended(true, state) } }

    /// Resumes evaluating and starting operations after ``suspend()``.
    public func resume() { Scheduler.transact { $0.setSuspended(false, state) } }

    /// Cancels every operation that has been added and has not finished.
    public func cancelAll(with error: any Error = CancellationError()) {
        Scheduler.transact { $0.cancelAll(of: state, with: error) }
    }

    /// Whether the queue has been closed.
    public var isClosed: Bool { Scheduler.transact { _ in state.isClosed } }

    /// Closes the queue: every operation that is added or produced later fails with a ``QueueClosedError``.
    ///
    /// Existing operations continue, including their retries and children. Call ``drain()`` to wait for them.
    public func close() { Scheduler.transact { _ in state.isClosed = true } }

    /// Waits until the queue is empty, including operations that are added during the wait.
    ///
    /// If the calling task is cancelled, this returns early without cancelling any operation.
    public func drain() async { try? await drainPromise?.valueUnlessCancelled }

    /// A promise that is fulfilled when the queue becomes empty, or `nil` if it is already empty.
    var drainPromise: Promise<Void>? {
        Scheduler.transact { _ in
            if !state.jobs.isEmpty, state.drainPromise == nil { state.drainPromise = Promise() }
            return state.drainPromise
        }
    }

    /// Returns a snapshot of every unfinished operation, oldest first.
    public func snapshot() -> [OperationSnapshot] {
        Scheduler.transact { scheduler in
            state.jobs.elements.filter { !$0.isAttempt }.map {
                OperationSnapshot($0, categories: scheduler.categories)
            }
        }
    }

    static func slotLimit(for maxConcurrent: Int?) -> Int { max(1, maxConcurrent ?? .max) }
}
