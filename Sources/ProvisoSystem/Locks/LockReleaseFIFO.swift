import Glibc
@_spi(Providers) import Proviso

/// A named pipe (FIFO) that notifies waiters when a lock slot is released. The slot's owner keeps it open for writing.
///
/// When the owner closes it or dies, every reader gets `EPOLLHUP`, so waiting needs neither a thread nor polling.
struct LockReleaseFIFO {
    /// The inodes of the FIFOs that this process has subscribed to. The file at a path may have been replaced since.
    private static let watchedInodes: Locked<Set<ino_t>> = Locked([])

    let path: String

    /// Whether this process will be notified of a release: the FIFO has a writer, and this process has subscribed to
    /// it.
    var willSignalRelease: Bool {
        guard let reader = try? open(O_RDONLY),
            case .success(nil) = Result(catching: { try reader.readAvailable() })
        else { return false }
        return Self.watchedInodes.withLock { $0.contains(reader.inode ?? 0) }
    }

    /// Opens the FIFO with `O_RDWR`. Closing the returned descriptor raises `EPOLLHUP` in every reader.
    func openWriter() throws(SystemError) -> FileDescriptor { try open(O_RDWR) }

    /// Returns a stream that yields whenever the last writer closes the FIFO.
    func releaseEvents() throws(SystemError) -> AsyncStream<Void> {
        let reader = try open(O_RDONLY)
        _ = Self.watchedInodes.withLock { $0.insert(reader.inode ?? 0) }
        return try reader.events(.readable)
    }

    /// Creates the FIFO if it does not exist, and opens it with `O_NONBLOCK`.
    private func open(_ accessMode: Int32) throws(SystemError) -> FileDescriptor {
        try systemCall("create \(path.controlEscaped)") {
            mkfifo(path, 0o600) == 0 || errno == EEXIST ? 0 : -1
        }
        return try FileDescriptor(opening: path, flags: accessMode | O_NONBLOCK)
    }
}
