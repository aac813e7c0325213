/// An event in an operation's lifecycle.
public enum OperationEvent: Sendable {
    /// The operation was added to a queue. This is always the first event.
    case added
    /// The operation began evaluating its conditions.
    case evaluating
    /// The operation is waiting for its conditions. The event is emitted again when the reason changes.
    indirect case waiting(GateReport)
    /// The named condition is running its preparation.
    indirect case preparing(String)
    /// The named condition is prompting the user.
    indirect case asking(String)
    /// A condition emitted a user-facing message, such as where its prompt is displayed.
    indirect case notice(String)
    /// The operation is waiting only for a slot and its exclusion categories.
    case ready
    /// The operation's body started executing.
    case started
    /// The body reported its progress, as a fraction from 0 to 1.
    case progressed(Double)
    /// The body added the associated operation to the queue.
    case produced(AnyOperationHandle)
    /// A ``SustainedCondition`` is no longer satisfied.
    indirect case lost(GateReport)
    /// Every ``SustainedCondition`` is satisfied again.
    case regained
    /// The operation was cancelled with the associated error.
    case cancelled(any Error)
    /// The operation's outcome has been determined.
    case finishing
    /// The operation finished. This is always the last event.
    case finished(OperationOutcome)

    /// The state that the operation enters with this event, or `nil` if the event is not a state transition.
    public var state: OperationState? {
        switch self {
        case .added: .pending
        case .evaluating: .evaluating
        case .ready: .ready
        case .started: .executing
        case .finishing: .finishing
        case .finished: .finished
        default: nil
        }
    }

    init(entering state: OperationState) {
        switch state {
        case .pending: self = .added
        case .evaluating: self = .evaluating
        case .ready: self = .ready
        case .executing: self = .started
        case .finishing, .finished: self = .finishing
        }
    }
}

extension OperationEvent: CustomStringConvertible {
    /// A short description for logging.
    public var description: String {
        switch self {
        case .added: "added"
        case .evaluating: "evaluating"
        case .waiting(let report): "waiting for \(report.verdict.reason)"
        case .preparing(let name): "preparing \(name)"
        case .asking(let name): "asking \(name)"
        case .notice(let message): "notice: \(message)"
        case .ready: "ready"
        case .started: "started"
        case .progressed(let fraction): "\(fraction > 0 ? Int(min(fraction, 1) * 100) : 0)% done"
        case .produced(let other): "produced \(other.name)"
        case .lost(let report): "lost \(report.verdict.reason)"
        case .regained: "regained"
        case .cancelled: "cancelled"
        case .finishing: "finishing"
        case .finished(let outcome): "finished" + (outcome.error.map { ": \($0)" } ?? "")
        }
    }
}
