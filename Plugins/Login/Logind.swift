import Glibc
@_spi(Providers) import Proviso
import ProvisoDBus

/// A client of `org.freedesktop.login1`.
struct Logind: Hashable, Sendable {
    /// A session of class `user` or a variant of it, whose state is not `closing`.
    struct Session: Sendable {
        let uid: UInt32
        let isGraphical: Bool
        let isActive: Bool
        var isLocked: Bool
        /// The time since `IdleSinceHintMonotonic`, which excludes suspend, or `nil` if `IdleHint` is false.
        var idleTime: Duration?
        /// Whether `IdleHint` has ever been set. For a text console, logind computes the hint itself.
        let hasBeenIdle: Bool
        /// Whether this value merges two or more sessions whose `LockedHint` is false.
        var hasMultipleUnlockedSessions: Bool = false

        /// Decodes a session's `properties`. Returns `nil` if it is closing or is not a user session.
        init?(_ properties: [String: DBusValue]) throws {
            let sessionClass: String = try properties.decode("Class")
            guard sessionClass.hasPrefix("user"), sessionClass != "user-incomplete",
                try properties.decode("State") != "closing"
            else { return nil }
            let idleSince: UInt64 = try properties.decode("IdleSinceHintMonotonic")
            uid = try properties.decode("User", as: [DBusValue].self).decode(at: 0)
            isGraphical = ["x11", "wayland", "mir"].contains(try properties.decode("Type", as: String.self))
            isActive = try properties.decode("Active")
            isLocked = try properties.decode("LockedHint")
            let isIdle: Bool = try properties.decode("IdleHint")
            idleTime = isIdle ? max(.zero, Logind.monotonicTime - .microseconds(idleSince)) : nil
            hasBeenIdle = idleSince > 0
        }
    }

    private static let busName: String = "org.freedesktop.login1"

    let manager: RemoteObject

    init(bus: Bus) {
        manager = DBusService(Self.busName, on: bus, title: "logind", remedy: "install systemd or elogind")
            .object("/org/freedesktop/login1", interface: Self.busName + ".Manager")
    }

    /// Returns the merged graphical sessions of `uid` or, for root, the active session of seat0 if there is one.
    func findSession(for uid: UInt32) async throws -> Session? {
        uid == 0 ? try await findActiveSeatSession() : try await mergeGraphicalSessions(of: uid)
    }

    /// Returns the `ActiveSession` of seat0, or `nil` if there is none or it is not a user session, such as a greeter.
    func findActiveSeatSession() async throws -> Session? {
        let seat = manager.service.object(manager.path + "/seat/seat0", interface: Self.busName + ".Seat")
        do {
            let path: String = try await seat.property("ActiveSession", as: [DBusValue].self).decode(at: 1)
            return path == "/" ? nil : try await readSession(at: path)
        } catch let error as DBusError where error.isObjectMissing {
            return nil
        }
    }

    /// Returns the sessions of `uid`. If `requiringSeat` is true, sessions without a seat are omitted.
    func listSessions(of uid: UInt32, requiringSeat: Bool = false) async throws -> [Session] {
        let paths: [String] = try await manager.call("ListSessions", returning: [[DBusValue]].self)
            .filter { try $0.decode(at: 1) == uid && (!requiringSeat || $0.decode(at: 3) != "") }
            .map { try $0.decode(at: 4) }
        return try await withThrowingTaskGroup(of: Session?.self) { group in
            for path in paths { group.addTask { try await readSession(at: path) } }
            return try await group.reduce(into: [Session]()) { $0 += [$1].compactMap(\.self) }
        }
    }

    /// Signals on each `Manager` signal, and on each property change of a user, seat or session.
    func subscribeToChanges() async throws -> AsyncStream<Void> {
        .merging([
            .merging([try await manager.events()]),
            try await manager.service.propertyChanges(of: Self.busName + ".User"),
            try await manager.service.propertyChanges(of: Self.busName + ".Seat"),
            try await manager.service.propertyChanges(of: Self.busName + ".Session"),
        ])
    }

    /// Merges the active graphical sessions of `uid`, or all of them if none is active. The result is locked or idle
    /// only if each session is, such as both a local and a remote one.
    ///
    /// The lookup is by uid, so that it also works from cron jobs and services. It does not use `User.Display`, which
    /// can refer to a closing session.
    ///
    /// - Throws: `ProvisoError` if the user has no graphical session.
    private func mergeGraphicalSessions(of uid: UInt32) async throws -> Session {
        let sessions = try await listSessions(of: uid).filter(\.isGraphical)
        let candidates = sessions.contains(where: \.isActive) ? sessions.filter(\.isActive) : sessions
        guard var merged = candidates.first else {
            throw ProvisoError(.unavailable, "user \(uid) has no graphical login")
        }
        let idleTimes = candidates.compactMap(\.idleTime)
        merged.isLocked = candidates.allSatisfy(\.isLocked)
        merged.idleTime = idleTimes.count == candidates.count ? idleTimes.min() : nil
        merged.hasMultipleUnlockedSessions = candidates.count { !$0.isLocked } > 1
        return merged
    }

    /// Returns the session at the object path `path`, or `nil` if it is removed, closing or not a user session.
    private func readSession(at path: String) async throws -> Session? {
        let session = manager.service.object(path, interface: Self.busName + ".Session")
        do {
            return try await session.readProperties(Session.init)
        } catch let error as DBusError where error.isObjectMissing {
            return nil
        }
    }

    private static var monotonicTime: Duration {
        var time = timespec()
        clock_gettime(CLOCK_MONOTONIC, &time)
        return Duration(time)
    }
}
