/// How long an operation waits for unsatisfied conditions.
public enum WaitPolicy: Hashable, Sendable {
    /// Does not wait, except for the response to a prompt.
    case never
    /// Waits for at most this duration, measured from the first evaluation. Zero or less is equivalent to `never`.
    case upTo(Duration)
    /// Waits until the conditions are satisfied or a verdict is final.
    case forever

    package var waits: Bool { if case .upTo(let limit) = self { limit > .zero } else { self == .forever } }
}
