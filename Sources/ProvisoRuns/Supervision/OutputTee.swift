import CProviso
import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem

/// Copies a command's stdout and stderr to Proviso's, and retains the last 64 KiB. A terminal is not intercepted.
///
/// Each stream has its own thread, so that a slow reader applies backpressure to the command and blocks nothing else.
final class OutputTee: Sendable {
    private static let tailSize: Int = 64 * 1024
    private static let pipeSize: Int = 256 * 1024

    private let tailBuffer: Locked<[UInt8]> = Locked([])
    /// Closing the write end notifies the copy threads that the attempt has finished.
    private let shutdownPipe: (reader: FileDescriptor, writer: Locked<FileDescriptor?>)
    private let completions: Locked<[Promise<Void>]> = Locked([])
    private let firstError: Locked<SystemError?> = Locked(nil)
    private let outputHandler: CommandWorkload.OutputHandler?

    /// Redirects stdout and stderr in `configuration` to pipes, and starts the copy threads.
    init(on configuration: inout SpawnConfiguration, outputHandler: CommandWorkload.OutputHandler?) throws {
        self.outputHandler = outputHandler
        let pipe = try FileDescriptor.pipe()
        shutdownPipe = (pipe.reader, Locked(pipe.writer))
        let output = try intercept(STDOUT_FILENO)
        // If both streams refer to the same file, one shared pipe preserves the order of writes.
        let isSameFile = Self.fileID(of: STDOUT_FILENO) == Self.fileID(of: STDERR_FILENO)
        configuration.standardStreams = [nil, output, isSameFile ? output : try intercept(STDERR_FILENO)]
    }

    var tail: [UInt8] { tailBuffer.withLock { $0.suffix(Self.tailSize) } }

    /// The first write error other than `EPIPE` and `ECONNRESET`.
    var writeError: SystemError? { firstError.current }

    /// Whether stdout or stderr is piped to another process, which may stop reading indefinitely.
    var isPiped: Bool { [STDOUT_FILENO, STDERR_FILENO].contains(where: Terminal.isPiped) }

    var isFinished: Bool { completions.current.allSatisfy { $0.current != nil } }

    /// Waits until all output so far has been copied, or throws `CancellationError`.
    @Sendable func finish() async throws {
        shutdownPipe.writer.withLock { $0 = nil }
        for completion in completions.current { try await completion.valueUnlessCancelled }
    }

    /// Starts a copy thread for `descriptor` and returns the write end of its pipe, or `nil` if it is a terminal.
    private func intercept(_ descriptor: Int32) throws -> FileDescriptor? {
        guard isatty(descriptor) == 0 else { return nil }
        let pipe = try FileDescriptor.pipe()
        let completion = Promise<Void>()
        _ = fcntl(pipe.reader.rawValue, PROVISO_F_SETPIPE_SZ, Int32(Self.pipeSize))
        try startThread { [reader = pipe.reader] in
            self.copyOutput(from: reader, to: descriptor)
            completion.fulfill(())
        }
        completions.withLock { $0.append(completion) }
        return pipe.writer
    }

    /// Copies from `reader` to `descriptor` until end of file or shutdown. A write error also ends the loop, which
    /// closes the pipe, so that the command gets SIGPIPE as it would without the tee.
    private func copyOutput(from reader: FileDescriptor, to descriptor: Int32) {
        var buffer = [UInt8](repeating: 0, count: Self.pipeSize)
        var pollEntries = [reader, shutdownPipe.reader].map {
            pollfd(fd: $0.rawValue, events: Int16(POLLIN), revents: 0)
        }
        while poll(&pollEntries, 2, -1) > 0 {
            if pollEntries[0].revents != 0 {
                let count = read(reader.rawValue, &buffer, buffer.count)
                guard count > 0 else { return }
                appendToTail(buffer[max(0, count - Self.tailSize)..<count])
                outputHandler?(buffer[..<count])
                guard writeAll(buffer[..<count], to: descriptor) else { return }
            }
            // One read drains the pipe's entire capacity, so any later output comes from a daemon.
            if pollEntries[1].revents != 0 { return spawnForwarder(from: reader, to: descriptor) }
        }
    }

    /// Writes all of `bytes`, and returns `false` on error. It polls on `EAGAIN`, because another process that shares
    /// the open file description may have set `O_NONBLOCK`.
    private func writeAll(_ bytes: ArraySlice<UInt8>, to descriptor: Int32) -> Bool {
        var remaining = bytes
        while !remaining.isEmpty {
            let count = remaining.withUnsafeBytes { write(descriptor, $0.baseAddress, $0.count) }
            if count < 0, case let code = errno, code != EAGAIN {
                let error = SystemError("write the command's output to descriptor \(descriptor)", code: code)
                if code != EPIPE, code != ECONNRESET { firstError.withLock { $0 = $0 ?? error } }
                return false
            }
            var pollEntry = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
            if count < 0 { poll(&pollEntry, 1, -1) } else { remaining = remaining.dropFirst(count) }
        }
        return true
    }

    private func appendToTail(_ bytes: ArraySlice<UInt8>) {
        tailBuffer.withLock { tailBuffer in
            if tailBuffer.count + bytes.count > 2 * Self.tailSize {
                tailBuffer.removeFirst(tailBuffer.count + bytes.count - Self.tailSize)
            }
            tailBuffer += bytes
        }
    }

    /// Spawns `cat` to continue copying if the pipe still has a writer, so that a daemon that outlives the run neither
    /// blocks on a full pipe nor gets SIGPIPE.
    private func spawnForwarder(from reader: FileDescriptor, to descriptor: Int32) {
        var pollEntry = pollfd(fd: reader.rawValue, events: Int16(POLLIN), revents: 0)
        guard poll(&pollEntry, 1, 0) == 0 || pollEntry.revents != Int16(POLLHUP),
            let copy = try? FileDescriptor("duplicate the output", { fcntl(descriptor, F_DUPFD_CLOEXEC, 3) })
        else { return }
        var configuration = SpawnConfiguration(["/bin/cat"])
        configuration.descriptors = [reader, copy, copy]
        configuration.processGroupMode = .newGroup
        _ = try? ChildProcess(configuration)
    }

    /// Returns the device and inode numbers of `descriptor`, or the descriptor number if `fstat` fails.
    private static func fileID(of descriptor: Int32) -> [UInt] {
        var status = stat()
        return fstat(descriptor, &status) == 0 ? [status.st_dev, status.st_ino] : [UInt(descriptor)]
    }
}
