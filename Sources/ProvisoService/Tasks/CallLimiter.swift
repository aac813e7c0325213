import ProvisoDBus
import ProvisoTaskProtocol

/// Resolves the UID of each call's sender, and limits the number of concurrent calls per user and method.
///
/// A call over the limit costs only a dictionary lookup and an error reply, so a flood of calls cannot exhaust memory.
actor CallLimiter {
    /// Identifies the calls that count towards the same limit.
    private enum QuotaKey: Hashable {
        /// A connection whose UID is still being resolved.
        case connection(String)
        /// Each method has a separate quota, so that a user with many pending `Start` calls can still call `Cancel`.
        case user(UInt32, method: String)
    }

    /// The maximum number of pending calls for each ``QuotaKey``.
    static let maxPendingCalls: Int = 8
    private static let uidCacheCapacity: Int = 1024

    private let lifetime: ServiceLifetime
    private let serve: @Sendable (DBusMessage, _ uid: UInt32) async -> Void
    /// The UID of each unique bus name. The bus never reuses a unique name, so an entry cannot become stale.
    private var uidCache: [String: UInt32] = [:]
    private var pendingCalls: [QuotaKey: [Int: Task<Void, Never>]] = [:]
    private var lastCallID: Int = 0
    private var isClosed: Bool = false

    init(_ lifetime: ServiceLifetime, serve: @escaping @Sendable (DBusMessage, _ uid: UInt32) async -> Void) {
        self.lifetime = lifetime
        self.serve = serve
    }

    /// Passes `call` to the handler once its sender's UID is known, or replies with an error if it exceeds the quota.
    func accept(_ call: DBusMessage) {
        guard let sender = call.sender else { return }
        if let uid = uidCache[sender] {
            let method = call.member.flatMap { TaskInterface.signatures[$0] == nil ? nil : $0 } ?? ""
            return admit(call, of: .user(uid, method: method)) { [serve] in await serve(call, uid) }
        }
        admit(call, of: .connection(sender)) { await self.resolveUID(call, from: sender) }
    }

    /// Rejects new calls, cancels the pending ones, and waits for them to finish.
    func close() async {
        isClosed = true
        let tasks = pendingCalls.values.flatMap(\.values)
        for task in tasks { task.cancel() }
        for task in tasks { await task.value }
    }

    /// Caches the UID of `sender` from `GetConnectionUnixUser`, and submits `call` again.
    private func resolveUID(_ call: DBusMessage, from sender: String) async {
        do {
            let query = DBusMessage.toBus("GetConnectionUnixUser", .string(sender))
            let uid: UInt32 = try await lifetime.connection.call(query).decode(at: 0)
            if uidCache.count >= Self.uidCacheCapacity { uidCache = [:] }
            uidCache[sender] = uid
            accept(call)
        } catch {
            let denial = DBusError(.accessDenied, "cannot determine the caller's UID")
            reject(call, isClosed ? .serviceIsStopping : denial)
        }
    }

    /// Runs `operation` in a task that counts towards the quota of `key`, or rejects `call` if the quota is exhausted
    /// or the limiter is closed.
    private func admit(
        _ call: DBusMessage, of key: QuotaKey, _ operation: @escaping @Sendable () async -> Void
    ) {
        guard !isClosed else { return reject(call, .serviceIsStopping) }
        guard pendingCalls[key]?.count ?? 0 < Self.maxPendingCalls else {
            let message =
                "a user can have at most \(Self.maxPendingCalls) pending calls per method; wait for one to finish"
            return reject(call, DBusError(.limitsExceeded, message))
        }
        lastCallID += 1
        lifetime.beginRequest()
        pendingCalls[key, default: [:]][lastCallID] = Task { [callID = lastCallID] in
            await operation()
            pendingCalls[key]?[callID] = nil
            if pendingCalls[key]?.isEmpty == true { pendingCalls[key] = nil }
            await lifetime.endRequest()
        }
    }

    private func reject(_ call: DBusMessage, _ error: DBusError) {
        lifetime.connection.answer(call, with: .failure(error))
    }
}

extension DBusError {
    static let serviceIsStopping: DBusError = DBusError(
        .stopping, "the system service is stopping; try again")
}
