import CProviso
import Glibc
@_spi(Providers) import Proviso

/// An open file descriptor, which is closed with the last reference to it.
public final class FileDescriptor: Sendable {
    /// An I/O event to wait for. A hang-up or an error satisfies any of them.
    @_spi(Providers) public enum Readiness: Sendable {
        /// `EPOLLIN`: data is available.
        case readable
        /// `EPOLLOUT`: buffer space is available, or a connection attempt has completed.
        case writable
        /// `EPOLLPRI`: an exceptional condition, which is how files in `/proc` signal a change.
        case priority
    }

    /// The descriptor number. It is valid only for the lifetime of this object.
    public let rawValue: Int32

    /// Takes ownership of `rawValue`.
    @_spi(Providers) public init(owning rawValue: Int32) { self.rawValue = rawValue }

    /// Takes ownership of the descriptor that `call` returns. Throws a ``SystemError`` for `action` if it is negative.
    @_spi(Providers)
    public convenience init(_ action: @autoclosure () -> String, _ call: () -> Int32) throws(SystemError) {
        self.init(owning: try systemCall(action(), call))
    }

    /// Opens `path` with `flags`, `O_CLOEXEC` and `O_NOCTTY`. A new file gets mode 0600.
    @_spi(Providers) public convenience init(opening path: String, flags: Int32) throws(SystemError) {
        try self.init("open \(path.controlEscaped)") { open(path, flags | O_CLOEXEC | O_NOCTTY, 0o600) }
    }

    deinit { close(rawValue) }

    /// Creates a close-on-exec pipe.
    @_spi(Providers)
    public static func pipe() throws(SystemError) -> (reader: FileDescriptor, writer: FileDescriptor) {
        var descriptors: [Int32] = [-1, -1]
        try systemCall("create a pipe") { proviso_pipe(&descriptors) }
        return (FileDescriptor(owning: descriptors[0]), FileDescriptor(owning: descriptors[1]))
    }

    /// Returns the read end of a pipe that delivers `bytes` and then end of file. Throws if they exceed its capacity.
    package static func pipe(containing bytes: some Sequence<UInt8>) throws(SystemError) -> FileDescriptor {
        let (reader, writer) = try pipe()
        writer.makeNonBlocking()
        try writer.write(bytes)
        return reader
    }

    /// Returns an edge-triggered stream of `readiness` events. A descriptor can have only one such stream at a time.
    @_spi(Providers) public func events(_ readiness: Readiness) throws(SystemError) -> AsyncStream<Void> {
        let events =
            switch readiness {
            case .readable: EPOLLIN
            case .writable: EPOLLOUT
            case .priority: EPOLLPRI
            }
        let (stream, continuation) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        let watch = try EventLoop.shared.watch(rawValue, for: events.rawValue | EPOLLET.rawValue) { _ in
            continuation.yield()
        }
        continuation.onTermination = { _ in withExtendedLifetime(self) { watch.cancel() } }
        return stream
    }

    /// Waits until the descriptor is ready, or throws `CancellationError`.
    @_spi(Providers) public func wait(until readiness: Readiness) async throws {
        for await _ in try events(readiness) { return }
        throw CancellationError()
    }

    /// Sets `O_NONBLOCK` and waits for data. Returns an empty array at end of file.
    @_spi(Providers) public func read() async throws -> [UInt8] {
        makeNonBlocking()
        while true {
            try Task.checkCancellation()
            if let bytes = try readAvailable() { return bytes }
            try await wait(until: .readable)
        }
    }

    /// Writes all of `bytes`.
    @_spi(Providers) public func write(_ bytes: some Sequence<UInt8>) throws(SystemError) {
        try Self.write(bytes, to: rawValue)
    }

    package static func write(_ bytes: some Sequence<UInt8>, to descriptor: Int32) throws(SystemError) {
        var remaining = ArraySlice(bytes)
        while !remaining.isEmpty {
            let count = try systemCall("write") {
                remaining.withUnsafeBytes { Glibc.write(descriptor, $0.baseAddress, $0.count) }
            }
            remaining = remaining.dropFirst(count)
        }
    }

    /// Reads the file at `path`, and stops after the read that exceeds `limit` bytes. A longer result may be truncated.
    package static func contents(of path: String, limit: Int) throws(SystemError) -> [UInt8] {
        let file = try FileDescriptor(opening: path, flags: O_RDONLY | O_NONBLOCK)
        var contents: [UInt8] = []
        while contents.count <= limit, let bytes = try file.readAvailable(), !bytes.isEmpty {
            contents += bytes
        }
        return contents
    }

    /// Writes `bytes` to `path` with mode 0600 through a temporary file, so that neither a kill nor a full disk leaves
    /// a partial file. It creates missing parent directories.
    ///
    /// With `isExclusive`, it throws `EEXIST` instead of replacing a file. With `isDurable`, it calls `fsync` on the
    /// file and its directory, so that a power loss leaves either the old or the new contents.
    package static func writeAtomically(
        _ bytes: some Sequence<UInt8>, to path: String, isExclusive: Bool = false, isDurable: Bool = false
    ) throws(SystemError) {
        let temporaryPath = "\(path).\(getpid()).draft"
        defer { unlink(temporaryPath) }
        if let directory = path.parentDirectory, !directory.isEmpty { try Directory.create(directory) }
        do throws(SystemError) {
            let file = try FileDescriptor(opening: temporaryPath, flags: O_WRONLY | O_CREAT | O_TRUNC)
            try file.write(bytes)
            if isDurable { try systemCall("write") { fsync(file.rawValue) } }
            try systemCall("write") { isExclusive ? link(temporaryPath, path) : rename(temporaryPath, path) }
            if isDurable, let directory = path.parentDirectory,
                let descriptor = try? FileDescriptor(opening: directory, flags: O_RDONLY | O_DIRECTORY)
            {
                withExtendedLifetime(descriptor) { _ = fsync(descriptor.rawValue) }
            }
        } catch {
            throw SystemError("write \(path.controlEscaped)", code: error.code)
        }
    }

    /// Returns the trimmed text of a small file, such as one in `/proc` or `/sys`, or `nil` if it cannot be read.
    ///
    /// Invalid UTF-8 is replaced with U+FFFD.
    @_spi(Providers) public static func text(of path: String) -> String? {
        (try? contents(of: path, limit: 1 << 20)).map { String(decoding: $0, as: UTF8.self).trimmed }
    }

    /// The inode number, or `nil` if `fstat` fails.
    var inode: ino_t? {
        var status = stat()
        return fstat(rawValue, &status) == 0 ? status.st_ino : nil
    }

    package func makeNonBlocking() { _ = fcntl(rawValue, F_SETFL, fcntl(rawValue, F_GETFL) | O_NONBLOCK) }

    /// Calls `poll` for `events`. Returns 1 if one of them, a hang-up or an error occurred, 0 on timeout, or -1.
    func pollEvents(_ events: Int32, timeoutMilliseconds: Int32 = 0) -> Int32 {
        var request = pollfd(fd: rawValue, events: Int16(events), revents: 0)
        return poll(&request, 1, timeoutMilliseconds)
    }

    /// Reads up to `size` bytes. Returns `nil` if the read would block, and an empty array at end of file.
    package func readAvailable(upTo size: Int = 8192) throws(SystemError) -> [UInt8]? {
        let result = withUnsafeTemporaryAllocation(of: UInt8.self, capacity: size) { buffer in
            Result { () throws(SystemError) in
                let count = try systemCall("read") { Glibc.read(rawValue, buffer.baseAddress, size) }
                return Array(buffer.prefix(count))
            }
        }
        if case .failure(let error) = result, error.code == EAGAIN { return nil }
        return try result.get()
    }
}

extension FileDescriptor: Hashable {
    /// Whether both are the same object.
    public static func == (left: FileDescriptor, right: FileDescriptor) -> Bool { left === right }

    /// Hashes the descriptor number.
    public func hash(into hasher: inout Hasher) { hasher.combine(rawValue) }
}
