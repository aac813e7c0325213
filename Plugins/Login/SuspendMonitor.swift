import ProvisoDBus

/// Monitors logind's `PrepareForSleep` signal, which reports suspend and resume.
@_spi(Providers) public struct SuspendMonitor: Sendable {
    private let manager: RemoteObject

    /// Creates a monitor for the logind on `bus`.
    public init(bus: Bus = .system) { manager = Logind(bus: bus).manager }

    /// Calls `handler` with `true` before each suspend and `false` after it, until the task is cancelled or the
    /// bus connection is lost.
    ///
    /// It also receives `true` at once if a suspend is in progress, and `false` if logind exits or monitoring ends
    /// during one.
    public func monitor(_ handler: (_ isSuspending: Bool) -> Void) async throws {
        let events = try await manager.events("PrepareForSleep")
        var isSuspending = false
        if await manager.service.isRunning, (try? await manager.property("PreparingForSleep")) == true {
            isSuspending = true
            handler(true)
        }
        defer { if isSuspending { handler(false) } }
        for await event in events {
            if case .signal(let signal) = event {
                isSuspending = try signal.arguments.decode(at: 0)
                handler(isSuspending)
            } else if isSuspending {
                // If logind exits between suspend and resume, it never emits `PrepareForSleep(false)`.
                isSuspending = false
                handler(false)
            }
        }
    }
}
