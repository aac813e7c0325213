/// The inputs to a condition's evaluation.
public struct ConditionContext: Sendable {
    /// Rarely used fields. Boxing them lets a context be passed in registers, which saves 10% per gated operation.
    struct Details: Sendable {
        var subject: Subject?
        var dependencies: [Job] = []
        /// The clock times at which the wait began and ended, or `nil` if the operation may not wait.
        var wait: (start: Duration, end: Duration?)?
        var ticket: WaitTicket?
    }

    /// An optional `Details` in a heap-allocated box.
    private enum Storage: Sendable {
        case none
        indirect case some(Details)
    }

    /// Whether the condition may prompt the user.
    public internal(set) var mayPrompt: Bool
    /// The clock for measuring timeouts.
    public let clock: OperationClock
    /// The job whose gate is evaluating the condition, or `nil` outside a queue.
    var job: Job?
    private var storage: Storage = .none

    /// Creates a context for evaluating a condition outside a queue. If `subject` is `nil`, it is the current process.
    public init(mayPrompt: Bool = false, subject: Subject? = nil, clock: OperationClock = .continuous) {
        self.mayPrompt = mayPrompt
        self.clock = clock
        if subject != nil { details.subject = subject }
    }

    /// Creates a job's context. It needs no lock, because it reads only the fields of `sideTable` that are set before
    /// the job is added.
    init(clock: OperationClock, sideTable: Job.SideTable?) {
        self.mayPrompt = false
        self.clock = clock
        guard let sideTable, sideTable.subject != nil || !sideTable.dependencies.isEmpty else { return }
        details = Details(subject: sideTable.subject, dependencies: sideTable.dependencies)
    }

    var details: Details {
        get { if case .some(let details) = storage { details } else { Details() } }
        set { storage = .some(newValue) }
    }

    /// The process on whose behalf the condition is evaluated.
    public var subject: Subject { details.subject ?? .current }

    /// The operation's declared dependencies, which have all finished.
    public var dependencies: [AnyOperationHandle] { details.dependencies.map(AnyOperationHandle.init) }

    /// How long the operation has waited for its conditions. It stops counting when the operation starts.
    public var timeWaited: Duration { details.wait.map { ($0.end ?? clock.now) - $0.start } ?? .zero }

    package var mayWait: Bool { details.wait != nil }

    /// The operation's position in the wait queues of its contended conditions, or `nil` if it is not enqueued.
    package var ticket: WaitTicket? { details.ticket }

    /// Sends a user-facing `message` to the operation's observers, as ``OperationEvent/notice(_:)``.
    public func notice(_ message: String) { job?.emit(.notice(message)) }

    /// Returns a copy of the context with the given `mayPrompt`.
    func withPrompting(_ mayPrompt: Bool) -> ConditionContext {
        var context = self
        context.mayPrompt = mayPrompt
        return context
    }
}
