/// The state of one queue's watchdog for head-of-line blocking.
struct StallDetectorState {
    /// The period of the watchdog timer, which runs only while jobs are blocked by pending evaluations.
    fileprivate static let tickInterval: Duration = .milliseconds(5)
    /// The number of ticks after which a slow first evaluation loses its slot reservation.
    fileprivate static let maxStallTicks: Int = 50

    /// Whether a job has taken a slot since the timer was armed.
    var hasProgressed: Bool = false
    fileprivate var isTimerArmed: Bool = false
    /// The ID of the job at the head of `reservations`, and the number of ticks for which it has been evaluating.
    fileprivate var headReservation: (id: Int, ticks: Int) = (0, 0)
}

/// Bounds the delay that in-order admission can cause. The timer uses real time, regardless of the queue's clock.
extension Scheduler {
    mutating func armStallTimer(of queue: QueueState) {
        guard !queue.stallDetector.isTimerArmed, !queue.isSuspended,
            !queue.unevaluated.isEmpty || queue.isBlockedByReservations
        else { return }
        queue.stallDetector.isTimerArmed = true
        queue.stallDetector.hasProgressed = false
        effects.append(
            .after(StallDetectorState.tickInterval, .continuous) { $0.handleStallTimer(of: queue) })
    }

    /// Starts all deferred evaluations if `queue` made no progress in the last tick, and removes the reservations of
    /// running evaluations once the first has lasted `maxStallTicks`.
    private mutating func handleStallTimer(of queue: QueueState) {
        queue.stallDetector.isTimerArmed = false
        let isStalled = !queue.stallDetector.hasProgressed && !queue.isSuspended
        // A job needs no slot in order to prompt, to wait for a condition or to fail.
        while isStalled, let job = queue.unevaluated.popFirst() { reserveSlotAndSchedule(job) }
        // Time spent waiting for a worker does not count as evaluation time.
        let id = queue.reservations.first.flatMap { $0.schedulingState == .onWorker ? $0.id : nil }
        let previous = queue.stallDetector.headReservation
        queue.stallDetector.headReservation = (id ?? 0, id == previous.id ? previous.ticks + 1 : 0)
        while queue.stallDetector.headReservation.ticks >= StallDetectorState.maxStallTicks,
            queue.reservations.first?.schedulingState == .onWorker
        {
            queue.reservations.popFirst()?.reservesSlot = false
        }
        fillSlots(of: queue)
    }
}
