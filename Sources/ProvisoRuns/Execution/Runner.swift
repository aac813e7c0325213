import Proviso
@_spi(Providers) import ProvisoSystem

/// Executes one run: evaluates the gate, performs the workload, retries as the plan allows, and returns the outcome.
package final class Runner: Sendable {
    private enum State {
        /// The workload is not running. `previous` is the outcome of the latest attempt, or `nil` before the first.
        case waiting(previous: RunOutcome?)
        case running(ControlChannel, mayRetry: Bool)
        /// The outcome is final, and no further attempt starts.
        case finished(RunOutcome)
    }

    private typealias EventHandler = @Sendable (RunEvent) -> Void

    package let plan: RunPlan
    private let workload: any Workload
    private let context: RunContext
    private let requester: Requester
    private let queue: AsyncOperationQueue
    private let resumeWindow: ResumeWindow?
    private let delegate: (any RunDelegate)?
    private let state: Locked<State> = Locked(.waiting(previous: nil))
    /// Fulfilled when the run is stopped in the `waiting` state, which cancels the gate evaluation.
    private let stopRequest: Promise<Void> = Promise()
    private let gate: Promise<GateConditions> = Promise()
    private let confirmations: ConfirmationCache = ConfirmationCache()
    /// The claims of the latest attempt, which are retained until a retry or until the observers have finished.
    private let claims: Locked<[any AnyObject & Sendable]> = Locked([])

    /// Creates a runner for `plan`.
    ///
    /// - Parameters:
    ///   - plan: The gate and the retry policy.
    ///   - workload: The workload to perform once the gate opens.
    ///   - context: The context of the conditions and the workload, unless `delegate` overrides it.
    ///   - requester: The process on whose behalf the conditions are evaluated.
    ///   - queue: The queue that evaluates the gate, and whose clock measures delays.
    ///   - resumeWindow: While this is open, an unmet condition ends neither a wait nor the workload.
    ///   - delegate: The delegate of a saved task, or `nil` for any other run.
    package init(
        _ plan: RunPlan, workload: any Workload, in context: RunContext, for requester: Requester,
        queue: AsyncOperationQueue, resumeWindow: ResumeWindow? = nil, delegate: (any RunDelegate)? = nil
    ) {
        self.plan = plan
        self.workload = workload
        self.context = context
        self.requester = requester
        self.queue = queue
        self.resumeWindow = resumeWindow
        self.delegate = delegate
    }

    /// Ends the run with `outcome`, terminating the workload if it is running.
    package func stop(as outcome: RunOutcome) {
        transition { state in
            switch state {
            case .waiting: state = .finished(outcome)
            case .running(let channel, _):
                state = .running(channel, mayRetry: false)
                channel.send(.stop(outcome))
            case .finished: break
            }
        }
    }

    /// Ends the run with `outcome` unless the workload is running.
    package func stopIfWaiting(as outcome: RunOutcome) {
        transition { if case .waiting = $0 { $0 = .finished(outcome) } }
    }

    /// Ends the run with `outcome` unless an attempt has started.
    package func stopIfNotStarted(as outcome: RunOutcome) {
        transition { if case .waiting(previous: nil) = $0 { $0 = .finished(outcome) } }
    }

    /// Disables retries. The run ends with the outcome of its latest attempt or, if none has started, with `outcome`.
    package func stopRetrying(otherwise outcome: RunOutcome) {
        transition { state in
            switch state {
            case .waiting(let previous): state = .finished(previous ?? outcome)
            case .running(let channel, _): state = .running(channel, mayRetry: false)
            case .finished: break
            }
        }
    }

    /// Classifies the unsatisfied clauses in `report`, which must come from this run's gate.
    package func blockers(in report: GateReport) -> Set<Blocker> {
        gate.current?.blockers(in: report) ?? [.other]
    }

    /// Executes the run. Call it once. Cancelling the calling task abandons the run.
    package func run(observers: [any RunObserver]) async -> RunOutcome {
        let emit: EventHandler = { for observer in observers { observer.handle($0) } }
        let error: (any Error)? = await withThrowingTaskGroup(of: Void.self) { group in
            defer { group.cancelAll() }
            group.addTask { try await self.stopRequest.valueUnlessCancelled }
            group.addTask { try await self.runAttempts(observers, emit) }
            do { try await group.next() } catch { return error }
            return nil
        }
        let outcome = finish(after: error ?? CancellationError(), emit)
        for observer in observers { await observer.finish(outcome) }
        claims.withLock { $0 = [] }
        return outcome
    }

    /// Applies `change` under the lock, and fulfills `stopRequest` on a transition from `waiting` to `finished`.
    private func transition(_ change: (inout State) -> Void) {
        let (before, after) = state.withLock { state in
            let before = state
            change(&state)
            return (before, state)
        }
        if case (.waiting, .finished) = (before, after) { stopRequest.fulfill(()) }
    }

    /// Enters the `finished` state and returns the outcome, which is derived from `error` unless it is already final.
    private func finish(after error: any Error, _ emit: EventHandler) -> RunOutcome {
        var outcome = RunOutcome(error)
        switch state.current {
        case .finished(let finalOutcome): return finalOutcome
        case .waiting(let previous?) where error is BlockedError || error is CancellationError:
            // If a retry is blocked, the run keeps the outcome of the previous attempt.
            emit(.retryAbandoned(outcome))
            outcome = previous
        case .waiting, .running: break
        }
        state.withLock { $0 = .finished(outcome) }
        return outcome
    }

    private func runAttempts(_ observers: [any RunObserver], _ emit: @escaping EventHandler) async throws {
        if case .finished = state.current { return }
        let gate = try await makeGate()
        var position = delegate?.startPosition ?? RunPosition(wait: plan.gate.wait)
        while true {
            if position.retryDelay > .zero { try await queue.clock.sleep(for: position.retryDelay) }
            try await runAttempt(through: gate, from: position, observers, emit)
            guard case .waiting(let previous?) = state.current else { return }
            let attemptNumber = position.attemptCount + 1
            let delay = plan.backoff.delay(afterAttempt: attemptNumber)
            guard await delegate?.shouldRetry(after: delay) ?? true else {
                return stopRetrying(otherwise: previous)
            }
            claims.withLock { $0 = [] }
            emit(.retrying(attempt: attemptNumber, previous, delay: delay))
            position = RunPosition(wait: position.wait)
            position.attemptCount = attemptNumber
            position.retryDelay = delay
        }
    }

    private func makeGate() async throws -> GateConditions {
        let gateContext = try await delegate?.makeGateContext() ?? context
        let mode = GateSpecification.EvaluationMode.run(plan) {
            [confirmations, delegate] prompt, isConfirmation in
            let decorated = delegate?.decoratePrompt(prompt) ?? prompt
            return isConfirmation ? confirmations.caching(decorated) : decorated
        }
        let conditions = try await plan.gate.makeConditions(in: gateContext, for: mode, requester)
        gate.fulfill(conditions)
        return conditions
    }

    /// Waits for the gate and performs the workload once. On return, `state` is `waiting` if a retry is allowed.
    private func runAttempt(
        through gate: GateConditions, from position: RunPosition, _ observers: [any RunObserver],
        _ emit: @escaping EventHandler
    ) async throws {
        let channel = ControlChannel(resumeWindow: resumeWindow)
        defer { channel.close() }
        var operation = AsyncBlockOperation { [self] operationContext in
            claims.withLock { $0 = operationContext.claims }
            for observer in observers { await observer.prepareForAttempt() }
            let attempt = AttemptContext(
                plan: plan, runContext: try await delegate?.beginAttempt() ?? context,
                report: operationContext.report, controlEvents: channel.events, clock: operationContext.clock,
                locks: operationContext.claims.compactMap { $0 as? HeldLock }, emit: emit)
            try state.withLock { state in
                guard case .waiting = state else { throw CancellationError() }
                state = .running(channel, mayRetry: position.attemptCount < plan.maxRetries)
            }
            confirmations.commit()
            emit(.started(attempt.report))
            endAttempt(as: try await workload.perform(attempt))
        }
        operation.conditions = gate.conditions
        operation.addObserver(
            BlockObserver { _, event in
                switch event {
                case .lost(let report): channel.send(.lost(report))
                case .regained: channel.send(.regained)
                default: RunEvent(event).map(emit)
                }
            })
        let waitDelegate = AttemptWaitDelegate(
            previousWait: position.previousWait, gate: gate, delegate: delegate, resumeWindow: resumeWindow)
        try Task.checkCancellation()
        try await queue.add(
            operation, wait: position.remainingWait, delegate: waitDelegate, onBehalfOf: requester.subject
        ).join()
    }

    /// Applies `--success-status` to `reported`, and enters `waiting` if a retry is allowed or else `finished`.
    private func endAttempt(as reported: RunOutcome) {
        var outcome = reported
        if case .commandEnded(let status) = outcome, status != .exited(0), plan.isSuccess(status) {
            outcome = .allowedExitCode(status.code)
        }
        state.withLock { state in
            guard case .running(_, let mayRetry) = state else { return }
            state = mayRetry && outcome.isRetryable ? .waiting(previous: outcome) : .finished(outcome)
        }
    }
}
