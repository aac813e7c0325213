/// The result of a finished operation.
public enum OperationOutcome: Sendable {
    /// The body returned normally.
    case succeeded
    /// The body threw an error, or the conditions were not satisfied, in which case the error is a ``BlockedError``.
    case failed(any Error)
    /// The operation was cancelled with this error, regardless of what its body returned or threw afterwards.
    case cancelled(any Error)
    /// The operation did not run, and was blocked only by an ``IgnoredCondition``.
    indirect case skipped(BlockedError)

    /// The associated error, or `nil` if the operation succeeded.
    public var error: (any Error)? {
        switch self {
        case .succeeded: nil
        case .failed(let error), .cancelled(let error): error
        case .skipped(let error): error
        }
    }
}
