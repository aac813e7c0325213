import Glibc
import ProvisoNative
import Synchronization

/// The main loop of `proviso-host`, the child process that runs a native module.
///
/// Calls and replies are packets on the socket that is its stdin, and each change event is a line on its stdout. Its
/// startup time adds to every evaluation, so it uses no Swift tasks, libdbus or Proviso core library.
struct ModuleHost {
    private static let currentCall: Mutex<(table: ModuleTable, id: UInt64)?> = Mutex(nil)

    private let socket: Int32 = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
    private let changeDescriptor: Int32 = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)

    /// Redirects stdin to /dev/null and stdout to stderr, so that the module cannot corrupt the protocol. Returns `nil`
    /// if stdin is not a socket.
    init?() {
        guard isfdtype(socket, Int32(S_IFSOCK)) == 1 else { return nil }
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO)
        dup2(STDERR_FILENO, STDOUT_FILENO)
    }

    /// Loads the module at `path` and serves calls. Exits when a call other than `describe` finishes or the socket is
    /// closed. SIGTERM, SIGINT or SIGHUP cancels the current call.
    func serve(path: String) -> Never {
        // Reset the Swift runtime's crash handlers, which would search for swift-backtrace and execute it.
        for crashSignal in [SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV] {
            signal(crashSignal, SIG_DFL)
        }
        Self.startSignalThread()
        do {
            let table = try ModuleTable(path: path)
            while let call = ModuleCall(packet: receivePacket()) {
                let id = table.registerCall {
                    write(changeDescriptor, "\n", 1)
                } onFinish: { reply in
                    sendPacket(reply.packet)
                    if call.function != .describe { _exit(0) }
                }
                Self.currentCall.withLock { $0 = (table, id) }
                try table.beginCall(call, id: id)
                while call.function != .describe { pause() }
            }
        } catch {
            sendPacket(error.packet)
        }
        _exit(0)
    }

    /// Blocks until the next packet arrives and returns it. The result is empty at end of file or on an error.
    private func receivePacket() -> [UInt8] {
        let size = max(0, recv(socket, nil, 0, Int32(MSG_PEEK | MSG_TRUNC)))
        return [UInt8](unsafeUninitializedCapacity: size) {
            $1 = max(0, recv(socket, $0.baseAddress, size, 0))
        }
    }

    private func sendPacket(_ packet: [UInt8]) { Glibc.send(socket, packet, packet.count, 0) }

    private static var terminationSignals: sigset_t {
        var signals = sigset_t()
        for signal in [SIGTERM, SIGINT, SIGHUP] { sigaddset(&signals, signal) }
        return signals
    }

    /// Blocks the termination signals and waits for them on a separate thread, because the module may block the main
    /// thread.
    private static func startSignalThread() {
        var blocked = terminationSignals
        var thread = pthread_t()
        // With SIGPIPE blocked, a write to a closed pipe fails with EPIPE, which the module can handle.
        sigaddset(&blocked, SIGPIPE)
        pthread_sigmask(SIG_BLOCK, &blocked, nil)
        guard pthread_create(&thread, nil, { _ in ModuleHost.awaitSignalAndCancel() }, nil) == 0 else {
            perror("cannot start a thread")
            _exit(1)
        }
    }

    /// Waits for a termination signal, cancels the current call, and exits after the grace period. The call's `finish`
    /// callback exits the process earlier.
    private static func awaitSignalAndCancel() -> Never {
        var signals = terminationSignals
        var signal = Int32()
        sigwait(&signals, &signal)
        if let (table, id) = currentCall.withLock({ $0 }) {
            table.cancelCall(id)
            sleep(UInt32(ModuleTable.cancellationGracePeriod.components.seconds))
        }
        _exit(0)
    }
}
