/// Measures the time that operations spend in each state.
public struct TimingObserver: OperationObserver {
    /// An operation's current state, the time at which it was entered, and the accumulated time in each state.
    private struct TimingRecord {
        var state: OperationState
        var startTime: Duration
        var totals: [OperationState: Duration] = [:]
    }

    private let handler: @Sendable (AnyOperationHandle, [OperationState: Duration]) -> Void
    private let records: Locked<[Int: TimingRecord]> = Locked([:])

    /// Calls `handler` when an operation finishes, with the time for each state that it passed through.
    public init(_ handler: @escaping @Sendable (AnyOperationHandle, [OperationState: Duration]) -> Void) {
        self.handler = handler
    }

    /// The state transition events.
    public var interests: OperationEvent.Kinds { [.stateChanges, .enqueueTime] }

    /// Reads the queue's clock at each change of state.
    public func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        guard let state = event.state else { return }
        let now = operation.job.enqueueTime(forInitialState: state) ?? operation.clock.now
        let totals = records.withLock { records in
            var totals: [OperationState: Duration] = [:]
            if let previous = records.removeValue(forKey: operation.id) {
                totals = previous.totals
                totals[previous.state, default: .zero] += now - previous.startTime
            }
            if state != .finished {
                records[operation.id] = TimingRecord(state: state, startTime: now, totals: totals)
            }
            return totals
        }
        if state == .finished { handler(operation, totals) }
    }
}

extension Job {
    /// Returns the time at which the job was added if it entered `state` inside `add`, and otherwise `nil`. Those
    /// events are delivered later, so their delivery time would be inaccurate.
    fileprivate func enqueueTime(forInitialState state: OperationState) -> Duration? {
        Scheduler.transact { _ in
            state == .pending || (state == .ready && !isGated && sideTable?.hadDependencies == false)
                ? sideTable?.enqueueTime : nil
        }
    }
}
