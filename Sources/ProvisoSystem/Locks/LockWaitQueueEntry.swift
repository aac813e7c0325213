import Proviso

/// An entry in a lock's wait queue, which is removed on deinitialization.
final class LockWaitQueueEntry: Sendable {
    /// The open lock files by key. All of this process's waiters for one lock share a descriptor.
    private static let lockFiles: Locked<[String: (lockFile: LockFile, referenceCount: Int)]> = Locked([:])

    private let key: String
    private let ticket: WaitTicket

    /// Enqueues `ticket` for the lock that `key` identifies. Fails if its file is not open yet and `open` returns
    /// `nil`.
    init?(_ ticket: WaitTicket, key: String, open: () -> LockFile?) {
        let isEnqueued = Self.lockFiles.withLock { lockFiles in
            guard let lockFile = lockFiles[key]?.lockFile ?? open() else { return false }
            lockFiles[key] = (lockFile, (lockFiles[key]?.referenceCount ?? 0) + 1)
            lockFile.setWaiting(true, ticket)
            return true
        }
        guard isEnqueued else { return nil }
        self.key = key
        self.ticket = ticket
    }

    deinit {
        Self.lockFiles.withLock { lockFiles in
            guard let (lockFile, referenceCount) = lockFiles[key] else { return }
            lockFile.setWaiting(false, ticket)
            lockFiles[key] = referenceCount > 1 ? (lockFile, referenceCount - 1) : nil
        }
    }
}
