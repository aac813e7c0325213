/// The events of one job that have not been delivered to its observers.
///
/// One thread at a time removes a batch and delivers it without the scheduler lock, so events arrive in order and an
/// observer may call back into the queue. Adding an operation never delivers events on the calling thread.
struct PendingEventQueue {
    /// Up to eight leading state-change events. Most jobs have no others, and so allocate no memory for events. The
    /// rest go to `Job.SideTable.overflowEvents`.
    fileprivate var states: PackedStateQueue = PackedStateQueue()
    /// Whether a thread is delivering a batch. It serializes deliveries.
    fileprivate var isBeingDelivered: Bool = false
    /// Whether the job is in the worker pool's `deliveries` queue.
    var isScheduled: Bool = false
}

/// Events removed from a `PendingEventQueue` for delivery, with the subscribers at that time.
struct EventBatch {
    fileprivate let states: PackedStateQueue
    fileprivate let overflowEvents: [OperationEvent]
    fileprivate let subscribers: [EventStreamSubscriber]

    /// Calls the observers. Call it without the scheduler lock, and clear `isBeingDelivered` afterwards.
    fileprivate func deliver(for job: Job) {
        let observer = job.observer
        for state in states {
            job.notifyObservers(OperationEvent(entering: state), observer: observer, subscribers: subscribers)
        }
        for event in overflowEvents {
            job.notifyObservers(event, observer: observer, subscribers: subscribers)
        }
    }
}

extension Job {
    /// The number of queued events. Requires the scheduler lock.
    var pendingEventCount: Int { Int(pendingEvents.states.count) + (sideTable?.overflowEvents.count ?? 0) }

    /// Whether events are queued or being delivered. Requires the scheduler lock.
    var hasPendingEvents: Bool { isObserved && (pendingEvents.isBeingDelivered || pendingEventCount > 0) }

    /// Runs `transition` under the scheduler lock, then delivers this job's pending events on the calling thread,
    /// unless another thread is delivering them.
    @inline(__always)
    func transactAndNotify<Result>(_ transition: (inout Scheduler) -> Result) -> Result {
        let (result, batch) = Scheduler.transact { (transition(&$0), $0.beginDelivery(for: self)) }
        if let batch {
            batch.deliver(for: self)
            Scheduler.transact { $0.endDelivery(for: self) }
        }
        return result
    }

    /// Returns when all pending events have been delivered. Only the job's worker may call it.
    nonisolated(nonsending) func flushEvents() async {
        while let concurrentDelivery = tryFlushEvents() { await concurrentDelivery.value }
    }

    /// Delivers batches until no event is pending.
    ///
    /// - Returns: `nil`, or, if another thread is delivering, a promise that is fulfilled when its batch is done.
    private func tryFlushEvents() -> Promise<Void>? {
        var (batch, concurrentDelivery): (EventBatch?, Promise<Void>?) = Scheduler.transact { scheduler in
            guard pendingEvents.isBeingDelivered else { return (scheduler.beginDelivery(for: self), nil) }
            let completion = Promise<Void>()
            ensureSideTable().deliveryCompletion = completion
            return (nil, completion)
        }
        while let current = batch {
            current.deliver(for: self)
            batch = Scheduler.transact { scheduler in
                pendingEvents.isBeingDelivered = false
                return scheduler.beginDelivery(for: self)
            }
        }
        return concurrentDelivery
    }
}

extension Scheduler {
    /// Records an event from the job's gate or body as its latest activity, and emits it. Drops repeated `waiting`
    /// reports, and all events once the job is finishing.
    mutating func report(_ event: OperationEvent, for job: Job) {
        guard job.state < .finishing else { return }
        switch (event, job.sideTable?.latestActivity) {
        case (.waiting(let report), .waiting(let previous)) where report == previous: return
        case (.produced, _), (.notice, _): break
        default: job.ensureSideTable().latestActivity = event
        }
        emit(event, for: job)
    }

    /// Queues `event` if the job's `interests` include it.
    mutating func emit(_ event: OperationEvent, for job: Job) {
        guard job.interests.contains(event.kind) else { return }
        job.ensureSideTable().overflowEvents.append(event)
        scheduleDeliveryUnlessOnWorker(for: job)
    }

    /// Queues a state-change event, in packed form if there is capacity and that preserves the order.
    mutating func emit(entering state: OperationState, for job: Job) {
        guard job.pendingEvents.states.hasCapacity, job.sideTable?.overflowEvents.isEmpty ?? true else {
            return emit(OperationEvent(entering: state), for: job)
        }
        job.pendingEvents.states.append(state)
        scheduleDeliveryUnlessOnWorker(for: job)
    }

    /// Schedules a worker to deliver the pending events, unless a delivery is scheduled or in progress.
    mutating func scheduleDelivery(for job: Job) {
        guard job.pendingEventCount > 0, !job.pendingEvents.isScheduled, !job.pendingEvents.isBeingDelivered
        else { return }
        job.pendingEvents.isScheduled = true
        workers.deliveries.append(job)
    }

    /// A job that is on a worker needs no separate delivery, because that worker flushes its events.
    private mutating func scheduleDeliveryUnlessOnWorker(for job: Job) {
        if job.schedulingState != .onWorker { scheduleDelivery(for: job) }
    }

    /// Removes and returns the pending events, or returns `nil` if there are none or another thread is delivering.
    fileprivate func beginDelivery(for job: Job) -> EventBatch? {
        guard job.hasPendingEvents, !job.pendingEvents.isBeingDelivered else { return nil }
        defer { job.sideTable?.overflowEvents = [] }
        job.pendingEvents.isBeingDelivered = true
        return EventBatch(
            states: exchange(&job.pendingEvents.states, with: PackedStateQueue()),
            overflowEvents: job.sideTable?.overflowEvents ?? [],
            subscribers: job.sideTable?.subscribers ?? [])
    }

    /// Ends a delivery. Any remaining events go to the job's worker if it is waiting, and otherwise to the pool.
    fileprivate mutating func endDelivery(for job: Job) {
        job.pendingEvents.isBeingDelivered = false
        if let waiter = job.sideTable?.deliveryCompletion.take() {
            effects.append(.fulfill(waiter))
        } else {
            scheduleDelivery(for: job)
        }
    }
}
