import ProvisoDBus

/// Queries logind for the users who have a session on a seat. Greeter sessions are ignored.
@_spi(Providers) public struct Seats: Hashable, Sendable {
    /// The state of a user's sessions that have a seat.
    public enum SeatSessionState: Sendable {
        /// The user has no session on a seat, but may have a remote one.
        case noSession
        /// The user has a session on a seat, but it is not the active one.
        case inactive
        /// The user owns a seat's active session.
        case active
    }

    private let logind: Logind

    /// Creates a client of the logind on `bus`.
    public init(bus: Bus = .system) { logind = Logind(bus: bus) }

    /// The uid of the owner of seat0's active session, or `nil` if no user session is active.
    public var activeUID: UInt32? { get async throws { try await logind.findActiveSeatSession()?.uid } }

    /// Returns the state of the seat sessions of `uid`.
    public func readSessionState(of uid: UInt32) async throws -> SeatSessionState {
        let sessions = try await logind.listSessions(of: uid, requiringSeat: true)
        return sessions.isEmpty ? .noSession : sessions.contains(where: \.isActive) ? .active : .inactive
    }

    /// Signals when a session is added, removed or activated, or when one of its properties changes.
    public func subscribeToChanges() async throws -> AsyncStream<Void> {
        try await logind.subscribeToChanges()
    }
}
