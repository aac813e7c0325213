import Glibc

/// An acquired slot of a ``FileLock``, which is released on deinitialization.
package final class HeldLock: Sendable {
    private let slots: [(lockFile: LockFile, slot: Int)]
    private let owner: LockFile.Owner
    private let releaseFIFO: FileDescriptor?

    init(_ slots: [(lockFile: LockFile, slot: Int)], owner: LockFile.Owner, releaseFIFO: FileDescriptor?) {
        self.slots = slots
        self.owner = owner
        self.releaseFIFO = releaseFIFO
    }

    /// Releases the slot before `releaseFIFO` is closed, so that the waiters that this wakes find it free.
    deinit { for (lockFile, _) in slots { lockFile.release() } }

    /// The descriptors that hold the lock. A process that inherits them keeps it held if this process dies.
    package var descriptors: [FileDescriptor] {
        slots.map(\.lockFile.descriptor) + [releaseFIFO].compactMap(\.self)
    }

    /// Records `pid` as the owner of the slot.
    package func setOwner(pid: pid_t) {
        var newOwner = owner
        newOwner.pid = pid
        for (lockFile, slot) in slots { lockFile.setOwner(newOwner, in: slot) }
    }
}
