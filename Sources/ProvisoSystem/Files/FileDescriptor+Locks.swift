import CProviso
import Glibc

/// Open file description (OFD) byte-range locks, which belong to the open file and not to the process.
extension FileDescriptor {
    /// Sets a lock of `type` (`F_RDLCK`, `F_WRLCK` or `F_UNLCK`) without blocking. Returns `false` on a conflict.
    package func setLock(_ bytes: Range<Int>, type: Int32) throws(SystemError) -> Bool {
        do { _ = try accessLock(PROVISO_F_OFD_SETLK, type: type, bytes: bytes) } catch {
            if error.code == EAGAIN { return false }
            throw error
        }
        return true
    }

    /// Returns up to `limit` ranges that overlap `bytes`, are locked through other open files and satisfy `isIncluded`.
    package func lockedRanges(
        in bytes: Range<Int>, limit: Int, where isIncluded: (Range<Int>) -> Bool = { _ in true }
    ) throws(SystemError) -> [Range<Int>] {
        var pendingRanges = [bytes]
        var ranges: [Range<Int>] = []
        // `F_OFD_GETLK` returns an arbitrary lock in the range, so the search continues on both sides of it.
        while ranges.count < limit, let searchRange = pendingRanges.popLast() {
            guard !searchRange.isEmpty,
                case let lock = try accessLock(PROVISO_F_OFD_GETLK, type: F_WRLCK, bytes: searchRange),
                lock.l_type != F_UNLCK
            else { continue }
            let end = lock.l_len == 0 ? .max : lock.l_start + min(lock.l_len, .max - lock.l_start)
            let range = lock.l_start..<end
            if isIncluded(range) { ranges.append(range) }
            let covered = range.clamped(to: searchRange)
            pendingRanges.append(covered.upperBound..<searchRange.upperBound)
            pendingRanges.append(searchRange.lowerBound..<covered.lowerBound)
        }
        return ranges
    }

    private func accessLock(_ command: Int32, type: Int32, bytes: Range<Int>) throws(SystemError) -> flock {
        var lock = flock(
            l_type: Int16(type), l_whence: Int16(SEEK_SET), l_start: bytes.lowerBound, l_len: bytes.count,
            l_pid: 0)
        try systemCall("access a file lock") { fcntl(rawValue, command, &lock) }
        return lock
    }
}
