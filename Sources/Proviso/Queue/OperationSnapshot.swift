/// The state of an unfinished operation at one point in time.
public struct OperationSnapshot: Sendable, CustomStringConvertible {
    /// The reason why an operation is blocked.
    public enum Obstacle: Hashable, Sendable {
        /// These dependencies have not finished.
        case dependencies([AnyOperationHandle])
        /// Its queue is suspended.
        case suspension
        /// Its conditions are not satisfied.
        case conditions(GateReport)
        /// The condition with this name is prompting a user.
        case answer(String)
        /// The condition with this name is running its preparation.
        case preparation(String)
        /// Another operation holds a category that it needs.
        case exclusion(ExclusionCategory, holder: AnyOperationHandle)
        /// This ``RateLimit`` has been reached.
        case rate(ExclusionCategory)
        /// No concurrency slot of its queue is available.
        case slot
    }

    /// The operation.
    public let operation: AnyOperationHandle
    /// The operation's state.
    public let state: OperationState
    /// The reason why the operation is blocked, or `nil` if it is not blocked.
    public let obstacle: Obstacle?

    /// The operation's name and what it is waiting for.
    public var description: String {
        let status =
            switch obstacle {
            case nil: "is \(state)"
            case .dependencies(let dependencies):
                "waits for " + dependencies.map(\.name).joined(separator: ", ")
            case .suspension: "waits for its queue to resume"
            case .conditions(let report): "waits for \(report.verdict.reason)"
            case .answer(let name): "waits for an answer to \(name)"
            case .preparation(let name): "prepares \(name)"
            case .exclusion(let category, let holder): "waits for \(category), held by \(holder.name)"
            case .rate(let category): "waits for the rate \(category)"
            case .slot: "waits for a slot"
            }
        return "\(operation.name) \(status)"
    }

    /// Requires the scheduler lock. For a retry or repeat job, `obstacle` is that of the innermost current attempt.
    init(_ job: Job, categories: borrowing CategoryTable) {
        operation = AnyOperationHandle(job: job)
        state = job.state
        let attempt = sequence(first: job, next: \.sideTable?.currentAttempt).reduce(job) { $1 }
        let mayBeBlocked = attempt.outcome == nil && attempt.state < .executing
        obstacle = mayBeBlocked ? Self.findObstacle(of: attempt, categories) : nil
    }

    private static func findObstacle(of job: Job, _ categories: borrowing CategoryTable) -> Obstacle? {
        switch (job.schedulingState, job.sideTable?.latestActivity) {
        case (.awaitingDependencies, _):
            return .dependencies(job.unfinishedDependencies.map(AnyOperationHandle.init))
        case (.onWorker, .asking(let name)): return .answer(name)
        case (.onWorker, .preparing(let name)): return .preparation(name)
        case _ where job.queue.isSuspended && job.schedulingState != .onWorker: return .suspension
        // A job that is re-evaluating its conditions is still reported as waiting for them.
        case (.awaitingChange, .waiting(let report)), (.scheduled, .waiting(let report)),
            (.onWorker, .waiting(let report)):
            return job.state == .evaluating ? .conditions(report) : nil
        case (.awaitingEvaluation, _): return .slot
        case (.awaitingSlot, _), (.awaitingCategory, _), (.awaitingGroupLeader, _):
            guard let semaphore = categories.firstBlockedRequest(for: job)?.request.semaphore else {
                return .slot
            }
            guard semaphore.category.cooldown == nil, let holder = semaphore.holders.first?.job else {
                return .rate(semaphore.category)
            }
            return .exclusion(semaphore.category, holder: AnyOperationHandle(job: holder))
        default: return nil
        }
    }
}
