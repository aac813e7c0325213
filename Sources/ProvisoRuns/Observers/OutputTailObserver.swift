import Proviso

/// Stores the tail of the latest attempt's output, for use in a notification.
package final class OutputTailObserver: RunObserver {
    private let bytes: Locked<[UInt8]> = Locked([])

    package init() {}

    /// The tail as UTF-8, with invalid bytes replaced. It is empty until output has been captured.
    package var text: String { String(decoding: bytes.current, as: UTF8.self) }

    package func handle(_ event: RunEvent) {
        if case .outputCaptured(let tail) = event { bytes.withLock { $0 = tail } }
    }

    package func finish(_ outcome: RunOutcome) {}
}
