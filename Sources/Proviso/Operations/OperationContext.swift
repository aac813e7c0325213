/// A running operation's interface to its queue. It is valid only until `execute` returns.
public struct OperationContext: Sendable {
    let job: Job
    /// The reason of the only condition's verdict, if the fast path started the job without a gate.
    var fastPathReason: String?

    /// The handle of this operation.
    public var handle: AnyOperationHandle { AnyOperationHandle(job: job) }

    /// The queue's clock.
    public var clock: OperationClock { job.queue.clock }

    /// The process on whose behalf the operation runs.
    public var subject: Subject { job.subject ?? .current }

    /// The verdicts of the conditions at the time that the operation started.
    public var report: GateReport { job.makeReport(fastPathReason: fastPathReason) }

    /// The claims that the conditions acquired for the operation.
    package var claims: [any AnyObject & Sendable] { job.gate?.claims ?? [] }

    /// The error that the operation was cancelled with.
    var cancellationError: any Error { Scheduler.transact { _ in job.outcome?.error } ?? CancellationError() }

    /// Reports progress to the observers. `fraction` is clamped to `0...1`.
    public func reportProgress(_ fraction: Double) {
        job.emit(.progressed(fraction > 0 ? min(fraction, 1) : 0))
    }

    /// Adds `operation` to the same queue, to run after `dependencies`. Its lifetime is independent of this operation.
    @discardableResult
    public func produce<Operation: AsyncOperation>(
        _ operation: Operation, after dependencies: [any OperationHandleProtocol] = []
    ) -> OperationHandle<Operation.Success> {
        let produced = AsyncOperationQueue(job.queue, isOwner: false)
            .add(operation, after: dependencies, onBehalfOf: job.subject)
        job.emit(.produced(produced.erased))
        return produced
    }

    /// Runs `operation` as a child and returns its value.
    ///
    /// A child needs no slot of its own, may re-enter this operation's categories, and is cancelled with it.
    public func run<Operation: AsyncOperation>(
        _ operation: Operation, wait: WaitPolicy = .never
    ) async throws -> Operation.Success {
        try await withChildren { $0.add(operation, wait: wait) }.value
    }

    /// Calls `body` with a child queue, and returns its result after all children have finished. The children are
    /// cancelled if `body` throws or the task is cancelled.
    func withChildren<Result>(
        maxConcurrent: Int? = nil, observers: [any OperationObserver] = [],
        _ body: (AsyncOperationQueue) async throws -> Result
    ) async throws -> Result {
        let slotLimit = AsyncOperationQueue.slotLimit(for: maxConcurrent)
        let state = QueueState(
            maxConcurrent: slotLimit, clock: clock, observers: observers,
            inheritsTaskContext: job.queue.inheritsTaskContext, parent: job)
        let children = AsyncOperationQueue(state, isOwner: false)
        return try await withTaskCancellationHandler {
            do {
                let result = try await body(children)
                await children.drainAndClose()
                return result
            } catch {
                children.abort(with: CancellationError())
                await children.drainAndClose()
                throw error
            }
        } onCancel: {
            children.abort(with: cancellationError)
        }
    }
}
