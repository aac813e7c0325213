import Proviso
import ProvisoDBus
import ProvisoRuns

/// The workload of one `Acquire` call. It runs no command, and lasts until the client releases it or disconnects.
final class Lease: Workload {
    /// An input to the event loop in ``perform(_:)``.
    private enum Event {
        case control(ControlEvent)
        case released(failure: String?)
        case gracePeriodExpired
    }

    let id: UInt32
    /// The serial number by which a ``Signals/cancellation`` signal identifies this run, or `nil` if it has no name.
    let serial: Int32?
    private let call: DBusMessage
    private let connection: DBusConnection
    private let events: (stream: AsyncStream<Event>, continuation: AsyncStream<Event>.Continuation) =
        AsyncStream.makeStream()
    private let granted: Promise<Void> = Promise()

    init(id: UInt32, serial: Int32?, replyingTo call: DBusMessage, on connection: DBusConnection) {
        self.id = id
        self.serial = serial
        self.call = call
        self.connection = connection
    }

    var isGranted: Bool { granted.current != nil }

    func release(failure: String?) { events.continuation.yield(.released(failure: failure)) }

    /// Replies to the `Acquire` call, and waits for the lease to end.
    ///
    /// If a condition is lost, it sends `Lost` and the locks remain held until `Release`, because the client may need
    /// time to stop. If the run is cancelled, it waits at most for the plan's grace period.
    func perform(_ attempt: AttemptContext) async -> RunOutcome {
        granted.fulfill(())
        connection.answer(call, with: .success(GateInterface.encode(attempt.report) + [.uint32(id)]))
        let continuation = events.continuation
        var backgroundTasks = [
            Task<Void, any Error> {
                for await event in attempt.controlEvents { continuation.yield(.control(event)) }
            }
        ]
        defer { for task in backgroundTasks { task.cancel() } }
        var outcome: RunOutcome?
        for await event in events.stream {
            switch event {
            case .control(.lost(let report)):
                outcome = outcome ?? .stopped(report)
                attempt.emit(.stopping(report))
                sendLostSignal(report.verdict.reason)
            case .control(.regained), .control(.pause): break
            case .control(.stop):
                outcome = .cancelled
                sendLostSignal("the run was cancelled")
                backgroundTasks.append(
                    Task {
                        try await attempt.clock.awake.sleep(for: attempt.plan.gracePeriod)
                        continuation.yield(.gracePeriodExpired)
                    })
            case .released(let failure): return outcome ?? .released(failure: failure)
            case .gracePeriodExpired: return .cancelled
            }
        }
        guard outcome != .cancelled else { return .cancelled }
        sendLostSignal("the service is stopping")
        return .abandoned
    }

    private func sendLostSignal(_ reason: String) {
        try? connection.send(GateInterface.makeLostSignal(id, reason: reason, to: call.sender ?? ""))
    }
}
