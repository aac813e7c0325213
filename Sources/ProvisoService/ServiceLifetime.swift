import Proviso
import ProvisoDBus

/// Owns a service's well-known bus name, dispatches its method calls, and releases the name after an idle timeout.
actor ServiceLifetime {
    nonisolated let connection: DBusConnection
    private let name: String
    private let idleTimeout: Duration?
    private let stopped: Promise<Void> = Promise()
    private let activity: Locked<(openRequests: Int, lastCompletion: Duration)> = Locked(
        (0, OperationClock.system.now))
    private var idleTimer: Task<Void, any Error>?
    private var hasReleasedName: Bool = false

    init(of name: String, on bus: Bus, idleTimeout: Duration?) throws {
        self.name = name
        self.idleTimeout = idleTimeout
        connection = try bus.connection()
    }

    /// Acquires the bus name, and passes each of `calls` to `accept` until the idle timeout expires or the task is
    /// cancelled. Then calls `shutDown`.
    ///
    /// - Throws: An error if the name cannot be acquired or the bus connection is lost.
    func serve(
        _ calls: AsyncStream<DBusMessage>, accept: @escaping @Sendable (DBusMessage) async -> Void,
        shutDown: @Sendable () async -> Void
    ) async throws {
        try await connection.own(name)
        startIdleTimer()
        let listener = Task {
            for await call in calls {
                if hasReleasedName { reacquireName() }
                await accept(call)
            }
            stopped.fulfill(())
        }
        try? await stopped.valueUnlessCancelled
        listener.cancel()
        await shutDown()
        guard connection.isOpen else {
            throw ProvisoError(.disconnected, "the connection to the bus was lost")
        }
    }

    /// Increments the count of open requests. The service is not idle until the matching ``endRequest()``.
    nonisolated func beginRequest() { activity.withLock { $0.openRequests += 1 } }

    func endRequest() {
        activity.withLock { $0 = ($0.openRequests - 1, OperationClock.system.now) }
        startIdleTimer()
    }

    /// Requests the bus name again for a call that was in flight when it was released. Otherwise, the caller's next
    /// call would activate another instance.
    private func reacquireName() {
        hasReleasedName = false
        Task { try? await connection.own(name) }
    }

    /// Starts the idle timer, unless it is running or a request is open. The timer extends its own deadline, so a
    /// series of short requests needs only one.
    private func startIdleTimer() {
        guard let idleTimeout, activity.current.openRequests == 0, idleTimer == nil else { return }
        idleTimer = Task {
            defer { idleTimer = nil }
            while case (0, let idleStart) = activity.current {
                try await OperationClock.system.sleep(until: idleStart + idleTimeout)
                guard activity.current == (0, idleStart) else { continue }
                // Calls that are in flight when the name is released have 250 ms to arrive, and are still served.
                hasReleasedName = true
                try await connection.call(.toBus("ReleaseName", .string(name)))
                try await OperationClock.system.sleep(for: .milliseconds(250))
                if hasReleasedName { return stopped.fulfill(()) }
            }
        }
    }
}
