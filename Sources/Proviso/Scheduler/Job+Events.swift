/// Forwards a job's events to one `AsyncStream`.
final class EventStreamSubscriber: Sendable {
    private let continuation: AsyncStream<OperationEvent>.Continuation
    /// The number of events that were undelivered at subscription, which the replay already covers.
    private let skipCount: Locked<Int>

    fileprivate init(_ continuation: AsyncStream<OperationEvent>.Continuation, skipping count: Int) {
        self.continuation = continuation
        skipCount = Locked(count)
    }

    func send(_ event: OperationEvent) {
        let isNew = skipCount.withLock { count in
            count -= 1
            return count < 0
        }
        if isNew { continuation.yield(event) }
        if event.state == .finished { continuation.finish() }
    }
}

extension Job {
    /// Returns a stream that replays the job's history and then yields new events until the job finishes.
    func makeEventStream() -> AsyncStream<OperationEvent> {
        let (stream, continuation) = AsyncStream.makeStream(of: OperationEvent.self)
        let subscriber: EventStreamSubscriber? = Scheduler.transact { _ in
            // The stream has no consumer yet, so yielding runs no user code under the lock.
            for event in replayEvents { continuation.yield(event) }
            guard schedulingState != .completed else { return nil }
            let subscriber = EventStreamSubscriber(continuation, skipping: pendingEventCount)
            ensureSideTable().subscribers.append(subscriber)
            interests = .all
            isObserved = true
            return subscriber
        }
        guard let subscriber else {
            continuation.finish()
            return stream
        }
        continuation.onTermination = { [weak subscriber] termination in
            guard termination == .cancelled, let subscriber else { return }
            Scheduler.transact { _ in self.sideTable?.subscribers.removeAll { $0 === subscriber } }
        }
        return stream
    }

    /// The history for a new subscriber: visited states, the latest activity, and any cancellation or outcome.
    private var replayEvents: [OperationEvent] {
        var events = OperationState.allCases
            .filter { $0 <= min(state, .executing) && visitedStates & 1 << $0.rawValue != 0 }
            .map { OperationEvent(entering: $0) }
        if let activity = sideTable?.latestActivity { events.append(activity) }
        if case .cancelled(let error) = outcome { events.append(.cancelled(error)) }
        if schedulingState == .completed, let outcome { events += [.finishing, .finished(outcome)] }
        return events
    }
}
