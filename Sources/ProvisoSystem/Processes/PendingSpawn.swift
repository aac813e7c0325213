import CProviso
import Glibc

/// A forked child whose `chdir` and `exec` may not have completed.
///
/// `vfork` suspends its caller until the `exec`, which on a hung file system would stop the event loop. Calling it on
/// another thread would not work either: a program that sets `PR_SET_PDEATHSIG` is signaled when that thread exits.
struct PendingSpawn: Sendable {
    let pid: pid_t
    /// The configuration without its descriptors, for error messages.
    private let configuration: SpawnConfiguration
    private let errorReader: FileDescriptor

    /// Forks a child that executes `configuration`. `parentDeathPipe` is the pipe's read end.
    init(_ configuration: SpawnConfiguration, parentDeathPipe: FileDescriptor) throws {
        let errorPipe = try FileDescriptor.pipe()
        pid = try configuration.withCConfiguration(parentDeathPipe: parentDeathPipe) {
            proviso_spawn_nonblocking($0, errorPipe.writer.rawValue)
        }
        withExtendedLifetime(errorPipe) {}
        guard pid > 0 else { throw SystemError("start a process", code: -pid) }
        errorPipe.reader.makeNonBlocking()
        self.configuration = SpawnConfiguration(configuration.arguments, in: configuration.workingDirectory)
        errorReader = errorPipe.reader
    }

    /// Whether the child has neither executed the program nor failed to.
    var isInProgress: Bool { errorReader.pollEvents(POLLIN) == 0 }

    /// Consumes and returns the error that the child has reported, if any.
    func takeError() -> (any Error)? {
        let size = MemoryLayout<proviso_spawn_error>.size
        guard let bytes = try? errorReader.readAvailable(upTo: size), bytes.count == size else { return nil }
        let failure = bytes.withUnsafeBytes { $0.loadUnaligned(as: proviso_spawn_error.self) }
        return configuration.makeError(failure)
    }
}
