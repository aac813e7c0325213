import Proviso

/// The exit codes that Proviso itself produces, as opposed to those of the command.
package enum ExitCode: Int32, Sendable {
    case unmet = 75
    case lost = 76
    case refused = 77
    case timedOut = 124
    /// An unknown verdict, an invalid request or an internal error.
    case error = 125
    case notExecutable = 126
    case notFound = 127
    /// `check` exits with the codes that systemd's `ExecCondition=` interprets as "skip" (1) and "fail" (255).
    case checkUnsatisfied = 1
    case checkError = 255

    /// Creates the exit code of a run that a verdict of `kind` blocked.
    init(_ kind: Verdict.Kind) { self = kind == .unmet ? .unmet : kind == .refused ? .refused : .error }
}
