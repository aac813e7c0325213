/// The life cycle state of an operation.
///
/// An operation enters states in declaration order, and may skip some. The only backward transition is from `ready` to
/// `evaluating`, when a condition became unsatisfied while the operation waited for a slot.
public enum OperationState: UInt8, Comparable, CaseIterable, Sendable {
    /// Waiting for its dependencies.
    case pending
    /// Evaluating its conditions, prompting, or waiting for them to be satisfied.
    case evaluating
    /// Waiting for a slot and its exclusion categories.
    case ready
    /// Running its body.
    case executing
    /// Its outcome is settled, and its observers are being notified.
    case finishing
    /// The terminal state.
    case finished

    /// Orders states as an operation passes through them.
    public static func < (left: OperationState, right: OperationState) -> Bool {
        left.rawValue < right.rawValue
    }
}
