/// Drives one operation's conditions through check, preparation and prompt, in that order, waiting where needed.
///
/// Only the worker that is running the job accesses its gate. The gate never blocks on the scheduler: if an allocation
/// is not available immediately, the job is queued, and `advance` is called again at its next dispatch.
final class Gate {
    /// The result of `advance(_:holding:knownVerdict:)`.
    enum AdvanceResult {
        /// The operation may start.
        case start
        /// The job has released its worker, and is queued for a slot or a category.
        case queued
        /// The conditions block the job until ``Job/wake()`` is called.
        case wait(GateReport)
        /// The job ends with this outcome, without running.
        case finish(OperationOutcome)
    }

    /// The change listener and the timer, which are allocated only for a gate that may wait.
    private final class WaitState {
        var listener: ChangeListener?
        var timer: TimerHandle?
        /// Whether the gate is waiting for a change, and the clock time at which it re-evaluates without one.
        var suspension: (isActive: Bool, until: Duration?) = (false, nil)
    }

    var tree: ConditionTree
    var context: ConditionContext
    /// The acquired claims. Each is released when its object is deallocated.
    var claims: [any AnyObject & Sendable] = []
    private let policy: WaitPolicy
    private let delegate: (any WaitDelegate)?
    private var deadline: Duration?
    private var waitState: WaitState?
    let contention: ContentionState?

    init(_ tree: ConditionTree, policy: WaitPolicy, delegate: (any WaitDelegate)?, context: ConditionContext)
    {
        self.tree = tree
        self.policy = policy
        self.delegate = delegate
        self.context = context
        contention = tree.contended.isEmpty ? nil : ContentionState(for: tree.contended)
    }

    /// Whether any condition must remain satisfied while the operation runs.
    var hasSustainedConditions: Bool { !tree.monitoredSubtrees.isEmpty }

    /// Runs `body` while monitoring the sustained conditions.
    func monitor<Success>(for job: Job, during body: () async throws -> Success) async throws -> Success {
        try await tree.monitor(for: job, context, during: body)
    }

    /// Evaluates, claims, prepares and prompts until `job` can start, must wait or is finished.
    ///
    /// - Parameters:
    ///   - job: The job that owns this gate.
    ///   - initialAllocation: The resources that the scheduler has already allocated to `job`.
    ///   - knownVerdict: The verdict of the job's only condition, if the fast path has just evaluated it.
    nonisolated(nonsending) func advance(
        _ job: Job, holding initialAllocation: ResourceAllocation, knownVerdict: Verdict?
    ) async -> AdvanceResult {
        var allocation = initialAllocation
        var isStale = knownVerdict == nil
        if context.job == nil { bindContext(to: job) }
        if let knownVerdict { tree.leaves[0].record((knownVerdict, nil), context) }
        while !Task.isCancelled {
            if isStale {
                contention?.snapshotGenerations()
                await refreshVerdicts()
                isStale = false
                if Task.isCancelled { break }
            }
            let aggregate = tree.aggregateVerdict
            let requiredAllocation: ResourceAllocation
            switch aggregate.nextAction {
            case nil where aggregate.kind != .satisfied: return finishOrWait(job, aggregate)
            case .postponement(let time): return wait(job, until: time)
            case nil: requiredAllocation = .slot
            case .prepare, .prompt: requiredAllocation = .categories
            }
            if allocation != requiredAllocation {
                switch requestAllocation(requiredAllocation, for: job) {
                case .granted: break
                case .queued: return .queued
                case .wouldWait, .cancelled: return .finish(.cancellationPlaceholder)
                }
                // The previous holder of the categories may have invalidated the verdicts.
                isStale = job.requiresCategories && allocation == .unallocated
                allocation = requiredAllocation
                if isStale { continue }
            }
            switch (acquireClaims(), aggregate.nextAction) {
            case (.lost(let leaf), _):
                // Even an empty selection re-evaluates the alternatives that this leaf short-circuited.
                let isContended = contention?.contains(leaf) == true && !tree.leaves[leaf].verdict.isFinal
                await check(only: isContended ? [leaf] : [])
                continue
            case (.acquiredUncontended, .prompt(let leaf)): await prompt(leaf, for: job)
            case (.acquiredUncontended, .prepare(let leaf)): await prepare(leaf, for: job)
            case (.acquiredUncontended, _): return .start
            // The previous holder of a claim may have invalidated the verdicts, so they are re-evaluated.
            case (.acquired, _): break
            }
            if !Task.isCancelled { await check() }
        }
        return .finish(.cancellationPlaceholder)
    }

    /// Requests `allocation` from the scheduler. If the job must queue for it, its claims and wait queue entries are
    /// released first, so that it blocks no other operation meanwhile.
    func requestAllocation(_ allocation: ResourceAllocation, for job: Job) -> Scheduler.AdmissionResult {
        let admission = job.transactAndNotify {
            $0.requestAllocation(allocation, for: job, mayWait: claims.isEmpty)
        }
        guard admission == .wouldWait else { return admission }
        releaseAll()
        return requestAllocation(allocation, for: job)
    }

    /// Freezes `timeWaited`, stops the change listener and cancels the timer.
    func stopWaiting() {
        guard policy != .never || waitState != nil else { return }
        if case (let start, nil)? = context.details.wait { context.details.wait = (start, context.clock.now) }
        waitState?.listener?.stop()
        waitState.take()?.timer?.cancel()
    }

    /// Binds the context to `job` and computes the deadline, on the first call to `advance`.
    private func bindContext(to job: Job) {
        context.job = job
        if let delegate, delegate.previousWait > .zero { startMeasuringWait() }
        guard policy != .never else { return }
        startMeasuringWait()
        if case .upTo(let limit) = policy { deadline = context.clock.time(after: limit) }
        // One alternative may become satisfied while the evaluation of another is still pending.
        if tree.hasAlternatives { startListening(for: job) }
    }

    /// Starts measuring `timeWaited`, including the delegate's `previousWait`, unless it has already started.
    private func startMeasuringWait() {
        guard !context.mayWait else { return }
        context.details.wait = (context.clock.now - (delegate?.previousWait ?? .zero), nil)
    }

    /// Re-evaluates the conditions. After a change signal, only the changed leaves and those that can prompt are
    /// evaluated, so that a polled condition keeps its interval. The rest follow if the result would end the wait.
    nonisolated(nonsending) private func refreshVerdicts() async {
        let suspension = waitState?.suspension
        waitState?.suspension = (false, nil)
        guard let suspension, suspension.isActive, suspension.until.map({ context.clock.now < $0 }) ?? true,
            var changed = waitState?.listener?.takeChanges()
        else { return await check() }
        changed.formUnion(tree.leaves.indices.filter { tree.leaves[$0].promptTimeout != nil })
        await check(only: changed)
        let aggregate = tree.aggregateVerdict
        if aggregate.isSatisfiable || !remainingWait(aggregate, at: context.clock.now).waits {
            await check(only: Set(tree.leaves.indices).subtracting(changed))
        }
    }

    nonisolated(nonsending) private func check(only selected: Set<Int>? = nil) async {
        await tree.check(context, deadline: deadline, listener: waitState?.listener, only: selected)
    }

    nonisolated(nonsending) private func prompt(_ leaf: Int, for job: Job) async {
        job.emit(.asking(tree.leaves[leaf].condition.name))
        await tree.prompt(leaf, context, listener: waitState?.listener)
    }

    nonisolated(nonsending) private func prepare(_ leaf: Int, for job: Job) async {
        tree.leaves[leaf].hasPrepared = true
        guard let preparation = tree.leaves[leaf].condition.preparation(context) else { return }
        job.emit(.preparing(tree.leaves[leaf].condition.name))
        do { _ = try await OperationContext(job: job).run(preparation) } catch {
            tree.leaves[leaf].preparationFailure = error
        }
    }

    /// Returns the wait policy that remains at `now`, as adjusted by the delegate. It is `never` for a final verdict.
    private func remainingWait(_ aggregate: ConditionTree.AggregateVerdict, at now: Duration) -> WaitPolicy {
        guard !aggregate.isFinal else { return .never }
        let remaining = deadline.map { now < $0 ? .upTo($0 - now) : .never } ?? policy
        return delegate?.waitPolicy(for: tree.report, remaining: remaining) ?? remaining
    }

    /// Waits if the policy still allows it. Otherwise finishes the job with a ``BlockedError``.
    private func finishOrWait(_ job: Job, _ aggregate: ConditionTree.AggregateVerdict) -> AdvanceResult {
        let now = context.clock.now
        let remaining = remainingWait(aggregate, at: now)
        guard remaining.waits else {
            let error = BlockedError(report: tree.report)
            return .finish(aggregate.isIgnored ? .skipped(error) : .failed(error))
        }
        defer { tree.invalidateStaleResponses() }
        startMeasuringWait()
        guard case .upTo(let limit) = remaining else { return wait(job, until: nil) }
        return wait(job, until: now + limit)
    }

    /// Returns the wait state, creating it if needed, with a change listener that wakes `job`.
    @discardableResult
    private func startListening(for job: Job) -> WaitState {
        let waitState = waitState ?? WaitState()
        self.waitState = waitState
        if waitState.listener == nil, context.mayWait {
            waitState.listener = ChangeListener(to: tree.leaves.indices, of: tree, context) { job.wake() }
        }
        return waitState
    }

    /// Releases the claims, joins the wait queues, and arranges to wake `job` on a change, at `time`, or after the
    /// shortest `recheckDelay` of an uncached verdict.
    private func wait(_ job: Job, until time: Duration?) -> AdvanceResult {
        releaseClaims()
        contention?.joinWaitQueues(for: tree)
        context.details.ticket = contention?.ticket
        let delays = tree.leaves.compactMap { $0.cacheReason == nil ? $0.verdict.recheckDelay : nil }
        let time = (delays.map(context.clock.time(after:)) + [time].compactMap(\.self)).min()
        let waitState = startListening(for: job)
        waitState.suspension = (true, time)
        waitState.timer?.cancel()
        waitState.timer = time.map { context.clock.schedule(at: $0) { job.wake() } }
        return .wait(tree.report)
    }
}
