import Glibc
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

extension ExitStatus {
    init(_ status: ExitCode) { self = .exited(status.rawValue) }

    /// Terminates this process with this status. For `.killed`, it raises the signal with core dumps disabled, because
    /// a shell distinguishes termination by a signal from an exit code.
    func exitProcess() -> Never {
        if case .killed(let signal) = self {
            var zeroLimit = rlimit()
            setrlimit(Int32(RLIMIT_CORE.rawValue), &zeroLimit)
            Signals.performDefaultAction(of: signal)
        }
        _exit(code)
    }
}
