import Glibc
@_spi(Providers) import Proviso
import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

/// The result of a run, from which its exit status, its record and its user-facing message are derived.
package enum RunOutcome: Hashable, Sendable {
    /// The command exited or was killed by a signal.
    case commandEnded(ExitStatus)
    /// The command exited with a status that `--success-status` allows.
    case allowedExitCode(Int32)
    /// The workload exceeded the given time limit.
    case timedOut(Duration)
    /// The client released its lease, with a failure message if its operation failed.
    case released(failure: String?)
    /// The gate did not open.
    case blocked(GateReport)
    case invalidRequest(RequestError)
    /// An error in Proviso's own setup prevented the workload from starting.
    case setupFailed(ProvisoError)
    case execFailed(LaunchError)
    /// A monitored condition was lost while the workload ran.
    case stopped(GateReport)
    /// `proviso cancel` ended it.
    case cancelled
    /// Proviso received the given signal before the workload started.
    case signaled(Int32)
    /// The D-Bus client that requested the run disconnected before the workload started.
    case clientDisconnected
    /// The task already has an active run, which the message identifies.
    case alreadyRunning(String)
    /// The lease holder disconnected, or the service shut down.
    case abandoned
    /// A logout, a shutdown or a signal interrupted the workload. Proviso exits with `status`.
    case interrupted(cause: String, status: ExitStatus)
    /// The command succeeded, but its output could not be written.
    case outputFailed(SystemError)
    /// The task file was changed or removed before the workload started.
    case superseded

    /// Creates the outcome of a run that `error` prevented from starting.
    package init(_ error: any Error) {
        switch error {
        case let error as BlockedError: self = .blocked(error.report)
        case let error as LaunchError: self = .execFailed(error)
        case let error as RequestError: self = .invalidRequest(error)
        case is SupersededError: self = .superseded
        case is CancellationError: self = .abandoned
        default: self = .setupFailed(ProvisoError(.failed, underlying: error))
        }
    }

    /// Returns the exit status of `proviso run`. A non-nil `blockedStatus` overrides it if the gate did not open.
    package func exitStatus(blockedStatus: Int32?) -> ExitStatus {
        switch self {
        case .commandEnded(let status), .interrupted(_, let status): status
        case .outputFailed: .exited(ExitCode.error.rawValue)
        case .allowedExitCode: .exited(0)
        case .timedOut: .exited(ExitCode.timedOut.rawValue)
        case .released(let failure): .exited(failure == nil ? 0 : 1)
        case .blocked(let report): .exited(blockedStatus ?? ExitCode(report.verdict.kind).rawValue)
        case .invalidRequest, .setupFailed, .superseded: .exited(blockedStatus ?? ExitCode.error.rawValue)
        case .execFailed(let error):
            .exited((error.code == ENOENT ? ExitCode.notFound : .notExecutable).rawValue)
        case .stopped: .exited(ExitCode.lost.rawValue)
        case .alreadyRunning: .exited(ExitCode.unmet.rawValue)
        case .cancelled, .clientDisconnected, .abandoned: .killed(signal: SIGTERM)
        case .signaled(let signal): .killed(signal: signal)
        }
    }

    /// The final state to store in the run record.
    package var state: RunRecord.State {
        switch self {
        case .commandEnded(.exited(0)), .allowedExitCode, .released(nil): .succeeded
        case .commandEnded, .timedOut, .released, .execFailed, .outputFailed: .failed
        case .blocked, .invalidRequest, .setupFailed, .alreadyRunning: .blocked
        case .stopped: .stopped
        case .cancelled, .clientDisconnected, .signaled, .superseded: .cancelled
        case .abandoned, .interrupted: .interrupted
        }
    }

    /// The reason to store in the run record. It never contains the command line.
    package var detail: String? {
        switch self {
        case .commandEnded(.exited(0)), .cancelled, .abandoned: nil
        case .commandEnded(let status): "the command \(status)"
        case .allowedExitCode(let code): "the command exited with status \(code), which counts as success"
        case .timedOut(let limit): "it ran for longer than \(limit.text)"
        case .released(let failure): failure
        case .blocked(let report), .stopped(let report): report.verdict.reason
        case .invalidRequest(let error): error.description
        case .setupFailed(let error): error.description
        case .alreadyRunning(let cause), .interrupted(let cause, _): cause
        case .outputFailed(let error): error.description
        case .superseded: SupersededError().description
        case .clientDisconnected: "the requesting client disconnected"
        case .execFailed(let error): "the command could not be run: \(error.reason)"
        case .signaled(let signal): "interrupted by signal \(signal) (\(String(cString: strsignal(signal))))"
        }
    }

    /// The message to print, or `nil` if none is needed: a command prints its own errors, and SIGINT comes from the
    /// user.
    package var message: String? {
        switch self {
        case .commandEnded, .allowedExitCode, .released, .abandoned, .signaled(SIGINT): nil
        case .blocked(let report):
            Self.blockedMessage(kind: report.verdict.kind.rawValue, reason: report.verdict.reason)
        case .invalidRequest, .setupFailed, .outputFailed: detail
        case .interrupted(let cause, _): "interrupted: \(cause)"
        case .execFailed(let error): error.description
        case .stopped, .timedOut: detail.map { "stopped: \($0)" }
        case .cancelled: "cancelled with 'proviso cancel'"
        case .signaled, .clientDisconnected, .alreadyRunning, .superseded: detail.map { "not run: \($0)" }
        }
    }

    /// Returns the ``message`` of a blocked run. A terminal passes `kind` in color.
    package static func blockedMessage(kind: String, reason: String) -> String {
        "not run (\(kind)): \(reason)"
    }

    /// Whether the workload failed or was interrupted, or a verdict is unknown. Unmet and refused are not failures.
    package var isFailure: Bool {
        switch self {
        case .alreadyRunning, .abandoned: false
        case .blocked(let report): report.verdict.kind == .unknown
        default: ![.succeeded, .cancelled].contains(state)
        }
    }

    /// Whether a retry could succeed. Exit codes 126 and 127 mean that a shell could not execute the program.
    var isRetryable: Bool {
        switch self {
        case .commandEnded(let status):
            ![0, ExitCode.notExecutable.rawValue, ExitCode.notFound.rawValue].contains(status.code)
        case .stopped, .timedOut: true
        default: false
        }
    }

    /// The gate report, if the conditions determined the outcome.
    package var report: GateReport? {
        switch self {
        case .blocked(let report), .stopped(let report): report
        default: nil
        }
    }
}

/// The error that ends a run with ``RunOutcome/superseded``.
package struct SupersededError: Error, CustomStringConvertible {
    package init() {}

    package var description: String { "the task's file was changed or removed after the run had begun" }
}
