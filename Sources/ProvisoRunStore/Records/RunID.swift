import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem

/// Identifies a run by boot ID, PID, process start time and serial number, so that its liveness can be checked without
/// reading its record.
struct RunID: Hashable, Sendable, CustomStringConvertible {
    private static let currentBootID: String = {
        let bytes = try? FileDescriptor.contents(of: "/proc/sys/kernel/random/boot_id", limit: 8)
        return String(decoding: bytes?.prefix(8) ?? [], as: UTF8.self)
    }()
    private static let lastSerial: Locked<Int32> = Locked(0)

    private let bootID: String
    let pid: pid_t
    private let startTime: UInt64
    /// Distinguishes the runs of one process, such as the D-Bus service.
    let serial: Int32

    /// Creates a new ID for a run of the current process.
    init() {
        bootID = Self.currentBootID
        pid = Subject.current.pid
        startTime = Subject.current.startTime
        serial = Self.lastSerial.withLock { serial in
            serial &+= 1
            return serial & .max
        }
    }

    /// Parses the format `BOOT-PID-STARTTIME-SERIAL`.
    init?(_ text: Substring) {
        let components = text.split(separator: "-", omittingEmptySubsequences: false)
        guard components.count == 4, let pid = pid_t(components[1]), let startTime = UInt64(components[2]),
            let serial = Int32(components[3])
        else { return nil }
        bootID = String(components[0])
        self.pid = pid
        self.startTime = startTime
        self.serial = serial
    }

    var isFromCurrentBoot: Bool { !bootID.isEmpty && bootID == Self.currentBootID }

    var description: String { "\(bootID)-\(pid)-\(startTime)-\(serial)" }

    /// Acquires an OFD read lock on one byte of `directory`, which marks the run as active while the returned
    /// descriptor is open.
    ///
    /// Unlike the boot ID and the PID, the lock is visible from every namespace and sandbox.
    func acquireLivenessLock(in directory: String) -> FileDescriptor? {
        let descriptor = try? FileDescriptor(opening: directory, flags: O_RDONLY | O_DIRECTORY)
        _ = try? descriptor?.setLock(lockRange, type: F_RDLCK)
        return descriptor
    }

    /// Returns whether the process exists or the liveness lock is held. Not every file system supports the lock.
    func isAlive(in directory: String) -> Bool {
        if isFromCurrentBoot, Subject(pid: pid, startTime: startTime, uid: 0).status != nil { return true }
        let locks = try? FileDescriptor(opening: directory, flags: O_RDONLY | O_DIRECTORY).lockedRanges(
            in: lockRange, limit: 1)
        return locks?.isEmpty == false
    }

    /// The run's process. It is valid only while ``isAlive(in:)`` returns true.
    var process: ProcessHandle? { ProcessHandle(pid: pid, startTime: startTime) }

    /// The one-byte range of the liveness lock, at an offset derived from the hash of the ID.
    private var lockRange: Range<Int> {
        let offset = Int(description.stableHash >> 2)
        return offset..<offset + 1
    }
}
