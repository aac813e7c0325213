import CProviso
import Glibc
import Proviso

/// Process-wide signal handling that preserves the inherited signal state for child processes.
///
/// Signals are blocked and read from a `signalfd`, so their dispositions do not change.
package enum Signals {
    /// A decoded `signalfd_siginfo`.
    package struct SignalInfo: Sendable {
        package let signal: Int32
        /// Whether the kernel generated the signal, as it does for the foreground process group on Ctrl-C.
        package let isFromKernel: Bool
        package let senderPID: pid_t
        /// The integer that the sender attached, as with `sigqueue`.
        package let value: Int32
    }

    /// The signal mask and the SIGCHLD disposition at startup.
    struct InheritedState {
        var mask: sigset_t = sigset_t()
        var ignoresChildSignal: Bool = false
    }

    /// The real-time signal that cancels a named run. Its value identifies the run.
    package static let cancellation: Int32 = proviso_first_realtime_signal() + 11

    static let inherited: Locked<InheritedState> = Locked(InheritedState())

    /// Saves the inherited signal state, blocks SIGPIPE, and resets SIGCHLD and the crash signals to `SIG_DFL`. Call it
    /// first at startup.
    package static func initializeSignalState() {
        var set = sigset_t(containing: [SIGPIPE])
        inherited.withLock { inherited in
            pthread_sigmask(SIG_BLOCK, &set, &inherited.mask)
            inherited.ignoresChildSignal = isIgnored(SIGCHLD)
        }
        // While SIGCHLD is ignored, the kernel discards the exit status of children.
        signal(SIGCHLD, SIG_DFL)
        // The crash handler of a statically linked Swift runtime would execute any `swift-backtrace` in the working
        // directory.
        let crashSignals = [SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV]
        for crashSignal in crashSignals where !isIgnored(crashSignal) { signal(crashSignal, SIG_DFL) }
    }

    package static func isIgnored(_ signal: Int32) -> Bool {
        var action = sigaction()
        sigaction(signal, nil, &action)
        return unsafeBitCast(action.__sigaction_handler, to: Int.self) == unsafeBitCast(SIG_IGN, to: Int.self)
    }

    /// Blocks `signals`, and calls `handler` on the event loop for each one received, instead of its default action.
    package static func handle(_ signals: [Int32], with handler: @escaping @Sendable (SignalInfo) -> Void)
        throws
    {
        var set = sigset_t(containing: signals)
        pthread_sigmask(SIG_BLOCK, &set, nil)
        let source = try FileDescriptor("create a signalfd") {
            signalfd(-1, &set, Int32(SFD_CLOEXEC | SFD_NONBLOCK))
        }
        _ = try EventLoop.shared.watch(source.rawValue, for: EPOLLIN.rawValue) { _ in
            var info = signalfd_siginfo()
            while read(source.rawValue, &info, MemoryLayout.size(ofValue: info)) > 0 {
                handler(
                    SignalInfo(
                        signal: Int32(info.ssi_signo), isFromKernel: info.ssi_code > 0,
                        senderPID: pid_t(truncatingIfNeeded: info.ssi_pid), value: info.ssi_int))
            }
        }
    }

    /// Raises `signalNumber` with `SIG_DFL`. If the process survives, it restores the disposition and the mask.
    package static func performDefaultAction(of signalNumber: Int32) {
        var set = sigset_t(containing: [signalNumber])
        var previousMask = sigset_t()
        let disposition = signal(signalNumber, SIG_DFL)
        raise(signalNumber)
        pthread_sigmask(SIG_UNBLOCK, &set, &previousMask)
        pthread_sigmask(SIG_SETMASK, &previousMask, nil)
        signal(signalNumber, disposition)
    }

    /// Stops the process with SIGTSTP, and returns whether it was stopped and continued. SIGCONT must be blocked, as by
    /// ``handle(_:with:)``, because a pending SIGCONT is what shows that.
    package static func suspendProcess() -> Bool {
        performDefaultAction(of: SIGTSTP)
        var pending = sigset_t()
        sigpending(&pending)
        return sigismember(&pending, SIGCONT) == 1
    }

    /// Runs `body`, which calls `exec`, with the inherited signal state. Restores the mask if `body` returns.
    static func withInheritedState(_ body: () -> Void) {
        var state = inherited.current
        var previousMask = sigset_t()
        // Setting `SIG_IGN` temporarily discards a pending SIGPIPE.
        signal(SIGPIPE, signal(SIGPIPE, SIG_IGN))
        if state.ignoresChildSignal { signal(SIGCHLD, SIG_IGN) }
        pthread_sigmask(SIG_SETMASK, &state.mask, &previousMask)
        body()
        pthread_sigmask(SIG_SETMASK, &previousMask, nil)
    }
}

extension sigset_t {
    fileprivate init(containing signals: [Int32]) {
        self.init()
        for signal in signals { sigaddset(&self, signal) }
    }
}
