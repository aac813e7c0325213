/// Cancels an operation with a ``TimeoutError`` if its body exceeds a timeout.
public struct TimeoutObserver: OperationObserver {
    private let limit: Duration
    private let timers: Locked<[Int: TimerHandle]> = Locked([:])

    /// Creates an observer whose timeout is `limit`, measured from the start of the body. Zero or less cancels the body
    /// as soon as it starts.
    public init(_ limit: Duration) { self.limit = limit }

    /// The `started` and `finished` events.
    public var interests: OperationEvent.Kinds { [.started, .finished] }

    /// Starts the timer when the body starts, and cancels it when the operation finishes.
    public func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        switch event {
        case .started:
            let clock = operation.clock
            // Cancellation notifies observers synchronously, which must not delay the clock's other timers.
            let timer = clock.schedule(at: clock.time(after: limit)) { [limit] in
                Task.detached { operation.cancel(with: TimeoutError(limit: limit)) }
            }
            timers.withLock { $0[operation.id] = timer }
        case .finished:
            let timer = timers.withLock { timers in
                // An empty dictionary would retain its capacity.
                defer { if timers.isEmpty { timers = [:] } }
                return timers.removeValue(forKey: operation.id)
            }
            timer?.cancel()
        default: break
        }
    }
}
