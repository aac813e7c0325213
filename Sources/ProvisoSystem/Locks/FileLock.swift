@_spi(Providers) import Proviso

/// A condition that provides mutual exclusion across all of a user's processes. While the lock is held, the verdict is
/// unmet and names the owner.
///
/// An operation acquires all of its locks or none, so locks never deadlock. They are kernel file locks, so a crash
/// never leaves one stale. Operations that wait only for locks acquire them in FIFO order.
public struct FileLock: OperationCondition, Hashable {
    /// The maximum number of slots of a lock.
    public static let slotLimit: Int = 256
    /// The prefix of a lock's ``name``, where other conditions have their provider's name.
    package static let providerName: String = "lock"
    /// The polling interval for changes that no ``LockReleaseFIFO`` signals, such as an earlier waiter being stopped.
    private static let pollInterval: Duration = .milliseconds(250)
    /// How long a free lock is reserved for an earlier waiter, which may be blocked on a lock that a later waiter
    /// holds.
    private static let reservationTimeout: Duration = .seconds(10)

    private let lockName: ResourceName
    private let slots: Int
    private let directories: LockDirectories
    private var runNameHash: Int = 0
    private var isForCommand: Bool = false
    private var isProbe: Bool = false

    /// Creates a condition that acquires the lock `name`.
    ///
    /// - Parameters:
    ///   - name: The name of the lock, as for `proviso run --lock`.
    ///   - slots: The maximum number of concurrent owners. If owners specify different values, the lowest applies.
    ///   - directory: The directory of the lock files. By default, they are shared with the `proviso` command.
    /// - Throws: `RequestError` if `name` is invalid or `slots` is out of range.
    public init(_ name: String, slots: Int = 1, directory: String? = nil) throws {
        try Self.validate(slots: slots)
        lockName = try ResourceName(name)
        self.slots = slots
        directories = directory.map(LockDirectories.init(only:)) ?? LockDirectories()
    }

    /// Throws unless `slots` is in `1...slotLimit`.
    package static func validate(slots: Int) throws(RequestError) {
        guard (1...slotLimit).contains(slots) else {
            throw RequestError(.limitExceeded, "a lock has from 1 to \(slotLimit) slots, not \(slots)")
        }
    }

    /// Returns a copy whose verdict is redundant, instead of unmet, while only runs named `run` hold the lock.
    ///
    /// With `forCommand`, the lock is held until the command's descendants have exited, so a descendant that would wait
    /// for it gets an error instead of deadlocking.
    package func owned(by run: ResourceName?, forCommand: Bool) -> FileLock {
        var lock = self
        lock.runNameHash = LockFile.Owner.hash(of: run)
        lock.isForCommand = forCommand
        return lock
    }

    /// A copy that only reports whether the lock is free. It never acquires the lock or joins its wait queue.
    package var probe: FileLock {
        var lock = self
        lock.isProbe = true
        return lock
    }

    /// Waits for the lock, and returns the objects that hold it until they are released.
    package func acquire() async throws -> [any AnyObject & Sendable] {
        let queue = AsyncOperationQueue(clock: .system)
        return try await queue.add(conditions: [self], wait: .forever) { $0.claims }.join()
    }

    /// The lock's name with the prefix "lock:".
    public var name: String { "\(Self.providerName):\(lockName)" }

    /// Checks for a free slot that is not reserved for an earlier waiter, without acquiring it.
    public func evaluate(_ context: ConditionContext) throws -> Verdict {
        let lockFiles = try directories.openLockFiles(for: lockName)
        var freeSlots = slots
        for lockFile in lockFiles.all {
            let owners = try lockFile.owners
            freeSlots = min(freeSlots, owners.values.freeSlotCount(limit: slots))
            guard freeSlots > 0 else {
                let willSignal =
                    lockFile.descriptor === lockFiles.shared?.descriptor
                    && owners.keys.allSatisfy { $0 < slots && fifo(ofSlot: $0).willSignalRelease }
                let verdict = try makeVerdict(for: Array(owners.values), context)
                return willSignal ? verdict : verdict.expiring(after: Self.pollInterval)
            }
        }
        guard let queueFile = lockFiles.all.first,
            try queueFile.waiters(before: context.ticket, limit: freeSlots).count >= freeSlots,
            queueFile.reservationAge() < Self.reservationTimeout
        else {
            // Acquisition generates no event, so a caller that monitors the lock without waiting for it must poll.
            let verdict = Verdict.satisfied("it is free")
            return context.mayWait ? verdict : verdict.expiring(after: Self.pollInterval)
        }
        return .unmet("it is reserved for an earlier waiter").expiring(after: Self.pollInterval)
    }

    /// Acquires a free slot in every lock file without blocking, or returns `.lost`.
    public func claim(_ context: ConditionContext) throws -> Claim {
        guard !isProbe else { return .unneeded }
        let owner = LockFile.Owner(
            pid: context.subject.pid, isForCommand: isForCommand, slots: slots, runNameHash: runNameHash)
        let lockFiles = try directories.openLockFiles(for: lockName)
        var acquiredSlots: [(lockFile: LockFile, slot: Int)] = []
        var releaseFIFO: FileDescriptor?
        for lockFile in lockFiles.all {
            guard let slot = try lockFile.acquireSlot(for: owner) else {
                return .lost("another run acquired it first")
            }
            acquiredSlots.append((lockFile, slot))
            if lockFile.descriptor === lockFiles.shared?.descriptor {
                releaseFIFO = try fifo(ofSlot: slot).openWriter()
            }
        }
        return .held(HeldLock(acquiredSlots, owner: owner, releaseFIFO: releaseFIFO))
    }

    /// Returns a stream that yields when an owner releases its slot or dies, or `nil` if the shared directory is
    /// unusable.
    public func changes(_ context: ConditionContext) throws -> AsyncStream<Void>? {
        guard try directories.openLockFiles(for: lockName).shared != nil else { return nil }
        return .merging(try (0..<slots).map { try fifo(ofSlot: $0).releaseEvents() })
    }

    /// Processes of earlier releases open the same file, so the suffix `.bell` cannot change.
    private func fifo(ofSlot slot: Int) -> LockReleaseFIFO {
        LockReleaseFIFO(path: "\(directories.shared)/\(lockName.fileName).bell\(slot)")
    }

    /// Returns the verdict for a lock that has no free slot. Throws if waiting would deadlock on the subject's
    /// ancestors.
    private func makeVerdict(for owners: [LockFile.Owner], _ context: ConditionContext) throws -> Verdict {
        let reason = "it is held by " + owners.flatMap(\.processes).sorted().formattedNames
        if context.mayWait, owners.contains(where: \.isForCommand) {
            let ancestors = Set(context.subject.ancestry.map(\.pid))
            let ancestorOwners = owners.filter { $0.isForCommand && ancestors.contains($0.pid) }
            guard ancestorOwners.hasFreeSlot(limit: slots) else {
                throw RequestError(
                    .conflict,
                    "it is held by the run that started this one, so waiting would never end; remove one --lock"
                )
            }
        }
        return runNameHash != 0 && owners.allSatisfy { $0.runNameHash == runNameHash }
            ? .redundant(reason) : .unmet(reason)
    }
}

extension FileLock: ContendedCondition {
    /// Marks the condition as contended, so that a waiting operation joins the lock's wait queue.
    public var structure: ConditionStructure { ConditionStructure(contended: self) }

    package func joinWaitQueue(with ticket: WaitTicket) -> (any AnyObject & Sendable)? {
        guard !isProbe else { return nil }
        return LockWaitQueueEntry(ticket, key: "\(directories.shared)/\(lockName.fileName)") {
            try? directories.openLockFiles(for: lockName).all.first
        }
    }

    package func generationsIfFree() -> [Int]? {
        guard slots == 1, let lockFiles = try? directories.openLockFiles(for: lockName).all
        else { return nil }
        let generations = lockFiles.map(\.generation)
        return lockFiles.allSatisfy { (try? $0.owners.isEmpty) == true } ? generations : nil
    }

    package func wasAcquiredOnce(since generations: [Int]) -> Bool {
        (try? directories.openLockFiles(for: lockName).all.map(\.generation)) == generations.map { $0 &+ 1 }
    }
}
