import Proviso

/// The stream of control events for one attempt. During the resume window, it converts `lost` to `pause`.
final class ControlChannel: Sendable {
    let events: AsyncStream<ControlEvent>
    private let continuation: AsyncStream<ControlEvent>.Continuation
    private let resumeWindow: ResumeWindow?
    /// Sends the latest `lost` event when the resume window closes. Any later event cancels it.
    private let deferredLoss: Locked<Task<Void, any Error>?> = Locked(nil)

    init(resumeWindow: ResumeWindow?) {
        self.resumeWindow = resumeWindow
        (events, continuation) = AsyncStream.makeStream()
    }

    func send(_ event: ControlEvent) {
        deferredLoss.withLock { deferredLoss in
            deferredLoss.take()?.cancel()
            guard case .lost(let report) = event, let resumeWindow, resumeWindow.remainingTime != nil else {
                continuation.yield(event)
                return
            }
            continuation.yield(.pause(report))
            deferredLoss = Task {
                try await resumeWindow.waitUntilClosed()
                self.deferredLoss.withLock { _ in if !Task.isCancelled { continuation.yield(event) } }
            }
        }
    }

    func close() {
        deferredLoss.withLock { $0.take() }?.cancel()
        continuation.finish()
    }
}
