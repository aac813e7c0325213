import Glibc
import Proviso

/// A file whose open file description (OFD) byte-range locks record the owners and the waiters of a ``FileLock``.
///
/// The kernel releases those locks when their process exits for any reason. So the state is never stale, and a process
/// that is stopped during an update cannot block another.
struct LockFile: Sendable {
    /// The owner of a slot. It is encoded in the length of the locked range.
    struct Owner: Hashable, Sendable {
        var pid: pid_t
        /// Whether the process holds the slot for a command that is its descendant.
        var isForCommand: Bool
        /// The maximum number of owners that this owner allows, including itself.
        var slots: Int
        /// The hash of the run's name, or 0 if it has none.
        var runNameHash: Int

        /// The pids to show as the owner: the children of the command's subreaper if there are any, and otherwise
        /// `pid`.
        var processes: [pid_t] {
            guard isForCommand else { return [pid] }
            let subreaper = ([pid] + ProcessStatus.children(of: pid)).first {
                ProcessStatus(pid: $0)?.name == SubreaperProcess.processName
            }
            let children = subreaper.map(ProcessStatus.children(of:)) ?? []
            return children.isEmpty ? [pid] : children
        }

        /// One more than the packed fields: `pid` in bits 0 to 21, `isForCommand` in bit 22, `slots - 1` in bits 23 to
        /// 30, and `runNameHash` in bits 31 to 50.
        fileprivate var length: Int {
            1 + (Int(pid) | (isForCommand ? 1 : 0) << 22 | (slots - 1) << 23 | runNameHash << 31)
        }
    }

    /// The byte offset of a 64-bit integer in the file's contents.
    private enum Field: Int {
        case generation = 0
        /// When the free lock was first reserved for an earlier waiter, in milliseconds since boot, or 0.
        case reservedAt = 8
    }

    /// The size of a slot's byte range. Slot N starts at offset `N * slotSize`.
    private static let slotSize: Int = 1 << 52
    /// The waiter with ticket number N locks the byte at `waitQueueOffset + N`.
    private static let waitQueueOffset: Int = 1 << 62

    let descriptor: FileDescriptor

    init(path: String) throws(SystemError) {
        descriptor = try FileDescriptor(opening: path, flags: O_RDWR | O_CREAT | O_NOFOLLOW)
    }

    /// The owners that hold the lock through other open files, by slot index.
    var owners: [Int: Owner] {
        get throws(SystemError) {
            let ranges = try descriptor.lockedRanges(in: 0..<Self.waitQueueOffset, limit: .max)
            let entries = ranges.map { ($0.lowerBound / Self.slotSize, Owner(length: $0.count)) }
            return Dictionary(entries) { first, _ in first }
        }
    }

    /// The number of times that the lock has been acquired.
    var generation: Int { self[.generation] }

    /// Returns how long the free lock has been reserved for a waiter. The first call starts the reservation.
    func reservationAge() -> Duration {
        let now = Int(Timers.now / .milliseconds(1))
        if !(1...max(1, now)).contains(self[.reservedAt]) { self[.reservedAt] = now }
        return .milliseconds(now - self[.reservedAt])
    }

    /// Acquires a free slot and returns its index, or `nil` if there is none or any owner's limit would be exceeded.
    func acquireSlot(for owner: Owner) throws(SystemError) -> Int? {
        for slot in 0..<owner.slots where try descriptor.setLock(range(of: owner, in: slot), type: F_WRLCK) {
            guard try owners.values.hasFreeSlot(limit: owner.slots) else { break }
            self[.generation] &+= 1
            self[.reservedAt] = 0
            return slot
        }
        release()
        return nil
    }

    /// Replaces the owner of `slot`, which this file has acquired, without releasing it in between.
    func setOwner(_ owner: Owner, in slot: Int) {
        let bytes = range(of: owner, in: slot)
        _ = try? descriptor.setLock(bytes, type: F_WRLCK)
        _ = try? descriptor.setLock(bytes.upperBound..<bytes.lowerBound + Self.slotSize, type: F_UNLCK)
    }

    /// Releases the slot, also for every duplicated or inherited copy of the descriptor.
    func release() { _ = try? descriptor.setLock(0..<Self.waitQueueOffset, type: F_UNLCK) }

    /// Adds `ticket` to the wait queue, or removes it.
    func setWaiting(_ isWaiting: Bool, _ ticket: WaitTicket) {
        let byte = Self.waitQueueOffset + ticket.number
        _ = try? descriptor.setLock(byte..<byte + 1, type: isWaiting ? F_RDLCK : F_UNLCK)
    }

    /// Returns the pids of up to `limit` waiters that precede `ticket`, or of any waiters if it is `nil`. Stopped and
    /// frozen processes are skipped, because they cannot acquire the lock.
    func waiters(before ticket: WaitTicket?, limit: Int) throws(SystemError) -> [pid_t] {
        let pid = { (range: Range<Int>) in WaitTicket(number: range.lowerBound - Self.waitQueueOffset).pid }
        let queueRange = Self.waitQueueOffset..<(ticket.map { Self.waitQueueOffset + $0.number } ?? .max)
        return try descriptor.lockedRanges(in: queueRange, limit: limit) {
            ProcessStatus(pid: pid($0))?.isStopped != true && ControlGroup(of: pid($0))?.isFrozen != true
        }.map(pid)
    }

    private subscript(field: Field) -> Int {
        get {
            var value = 0
            _ = pread(descriptor.rawValue, &value, MemoryLayout<Int>.size, field.rawValue)
            return value
        }
        nonmutating set {
            _ = pwrite(descriptor.rawValue, [newValue], MemoryLayout<Int>.size, field.rawValue)
        }
    }

    private func range(of owner: Owner, in slot: Int) -> Range<Int> {
        slot * Self.slotSize..<slot * Self.slotSize + owner.length
    }
}

extension LockFile.Owner {
    fileprivate init(length: Int) {
        let bits = length - 1
        self.init(
            pid: pid_t(bits & 0x3F_FFFF), isForCommand: bits >> 22 & 1 == 1, slots: (bits >> 23 & 0xFF) + 1,
            runNameHash: bits >> 31)
    }

    /// Returns a hash of `run` in `1...0xFFFFF`, or 0 if `run` is `nil`.
    static func hash(of run: ResourceName?) -> Int {
        run.map { Int($0.description.stableHash % 0xF_FFFF) + 1 } ?? 0
    }
}

extension Collection<LockFile.Owner> {
    /// Returns the number of free slots under the lowest of `limit` and these owners' limits. It can be negative.
    func freeSlotCount(limit: Int) -> Int { map(\.slots).reduce(limit, Swift.min) - count }

    func hasFreeSlot(limit: Int) -> Bool { freeSlotCount(limit: limit) > 0 }
}
