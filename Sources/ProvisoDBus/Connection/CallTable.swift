import Proviso

/// A method call that awaits its reply.
final class PendingCall: Sendable {
    let message: RawMessage
    let reply: Promise<Result<[DBusValue], DBusError>> = Promise()
    fileprivate let queueKey: CallTable.QueueKey

    init(_ call: DBusMessage, hasNoTimeout: Bool = false) throws(DBusError) {
        var call = call
        call.expectsReply = true
        message = try RawMessage(call)
        queueKey = CallTable.QueueKey(destination: call.destination ?? "", hasNoTimeout: hasNoTimeout)
    }

    var destination: String { queueKey.destination }
}

/// Tracks pending method calls. It keeps the number in flight below the system bus's limit of 128 pending replies per
/// connection, and queues the excess in FIFO order.
///
/// A call that timed out or was cancelled counts as in flight until its reply arrives, because the bus counts it too.
/// Each `QueueKey` has a lower limit, so an unresponsive service cannot starve other services, and calls without a
/// timeout cannot starve calls with one.
struct CallTable {
    /// Identifies a queue. Each destination has one for calls with a timeout and one for calls without.
    fileprivate struct QueueKey: Hashable {
        let destination: String
        /// Whether the calls have no timeout, as is usual for a call that prompts the user.
        let hasNoTimeout: Bool
    }

    /// The in-flight count and the unsent calls of one `QueueKey`. It is a class because a dictionary cannot store the
    /// noncopyable `RingBuffer`.
    private final class DestinationQueue {
        var inFlightCount: Int = 0
        private(set) var queued: RingBuffer<PendingCall> = RingBuffer()
        /// The index of each call in `queued`.
        private var indexByCall: [ObjectIdentifier: Int] = [:]

        func append(_ call: PendingCall) { indexByCall[ObjectIdentifier(call)] = queued.append(call) }

        func popFirst() -> PendingCall? {
            guard let call = queued.popFirst() else { return nil }
            indexByCall[ObjectIdentifier(call)] = nil
            return call
        }

        func remove(_ call: PendingCall) {
            guard let index = indexByCall.removeValue(forKey: ObjectIdentifier(call)) else { return }
            queued.remove(at: index)
            queued.compactIfSparse { indexByCall[ObjectIdentifier($0)] = $1 }
        }
    }

    private static let maxInFlight: Int = 120
    private static let maxInFlightPerQueue: Int = 40

    /// The calls that have been sent, keyed by message serial.
    private var inFlight: [UInt32: PendingCall] = [:]
    private var queues: [QueueKey: DestinationQueue] = [:]

    /// The number of calls that are queued or in flight.
    var callCount: Int { queues.values.reduce(inFlight.count) { $0 + $1.queued.count } }

    mutating func enqueue(_ call: PendingCall) {
        let queue = queues[call.queueKey] ?? DestinationQueue()
        queues[call.queueKey] = queue
        queue.append(call)
    }

    /// Removes `call` if it has not been sent. A service that never replies never drains its queue.
    mutating func removeIfQueued(_ call: PendingCall) {
        queues[call.queueKey]?.remove(call)
        removeQueueIfIdle(call.queueKey)
    }

    /// Removes and returns the next call that the limits allow to be sent, skipping calls that have already timed out.
    /// After sending it, pass it to ``markSent(_:serial:)``.
    mutating func dequeueCall() -> PendingCall? {
        while let queueKey = queues.first(where: canSend)?.key, let call = queues[queueKey]?.popFirst() {
            if call.reply.current == nil { return call }
            removeQueueIfIdle(queueKey)
        }
        return nil
    }

    mutating func markSent(_ call: PendingCall, serial: UInt32) {
        inFlight[serial] = call
        queues[call.queueKey]?.inFlightCount += 1
    }

    /// Removes and returns the in-flight call whose serial is `reply.replySerial`.
    ///
    /// If the call was addressed to a unique name or to the bus, a reply from any sender other than that destination or
    /// the bus is ignored, and the result is `nil`.
    mutating func removeCall(matching reply: DBusMessage) -> PendingCall? {
        guard let call = inFlight[reply.replySerial] else { return nil }
        let canVerifySender = call.destination.hasPrefix(":") || call.destination == DBusMessage.busName
        let isExpectedSender = reply.sender == call.destination || reply.sender == DBusMessage.busName
        guard !canVerifySender || isExpectedSender else { return nil }
        inFlight[reply.replySerial] = nil
        queues[call.queueKey]?.inFlightCount -= 1
        removeQueueIfIdle(call.queueKey)
        return call
    }

    /// Removes and returns all calls, both in flight and queued.
    mutating func removeAll() -> [PendingCall] {
        var calls = Array(inFlight.values)
        for queue in queues.values {
            while let call = queue.popFirst() { calls.append(call) }
        }
        self = CallTable()
        return calls
    }

    /// Returns whether `queue` has a call and the limits allow sending it. Calls to the bus itself are not limited.
    private func canSend(_ queueKey: QueueKey, _ queue: DestinationQueue) -> Bool {
        guard !queue.queued.isEmpty else { return false }
        return queueKey.destination == DBusMessage.busName
            || (inFlight.count < Self.maxInFlight && queue.inFlightCount < Self.maxInFlightPerQueue)
    }

    private mutating func removeQueueIfIdle(_ queueKey: QueueKey) {
        if let queue = queues[queueKey], queue.inFlightCount == 0, queue.queued.isEmpty {
            queues[queueKey] = nil
        }
    }
}
