import CProviso
import Glibc

/// The termination status of a process.
public enum ExitStatus: Hashable, Sendable, CustomStringConvertible {
    /// The process exited with this exit code.
    case exited(Int32)
    /// The process was killed by `signal`.
    case killed(signal: Int32)

    init(waitStatus: Int32) {
        self =
            proviso_wifexited(waitStatus)
            ? .exited(proviso_wexitstatus(waitStatus)) : .killed(signal: proviso_wtermsig(waitStatus))
    }

    /// The exit code, or 128 plus the signal number, as a shell reports it.
    public var code: Int32 {
        switch self {
        case .exited(let code): code
        case .killed(let signal): 128 + signal
        }
    }

    /// The text that follows the process's name in a message, such as "exited with status 3".
    public var description: String {
        switch self {
        case .exited(let code): "exited with status \(code)"
        case .killed(let signal): "was killed by signal \(signal) (\(String(cString: strsignal(signal))))"
        }
    }
}
