import Proviso

/// An observer that records every event, and lets a test wait for one.
public struct RecordingObserver: OperationObserver {
    private let log: Watched<[OperationEvent]> = Watched([])

    /// Creates an observer with no recorded events.
    public init() {}

    /// The events so far, in order.
    public var events: [OperationEvent] { log.value }

    /// The states that the recorded events entered, in order.
    public var states: [OperationState] { events.compactMap(\.state) }

    /// Records `event`.
    public func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        log.update { $0.append(event) }
    }

    /// Waits until at least `count` recorded events have a description that starts with `prefix`, such as "waiting".
    public func wait(for prefix: String, count: Int = 1) async throws {
        try await log.wait { $0.count { $0.description.hasPrefix(prefix) } >= count }
    }
}
