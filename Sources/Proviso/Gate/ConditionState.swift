/// A leaf of a ``ConditionTree``: one condition and its evaluation state during one attempt.
struct ConditionState: Sendable {
    /// Why the verdict is cached instead of re-evaluated.
    enum CacheReason: Equatable, Sendable {
        /// A prompt was answered, failed or timed out. It also marks a leaf that must never be evaluated.
        case promptResponse
        /// The user postponed the prompt until this clock time.
        case postponement(until: Duration)
    }

    let condition: any OperationCondition
    let isNegated: Bool
    let isAlternative: Bool
    let provider: AttributedCondition.Provider?
    private(set) var allowedActions: ConditionStructure.AllowedActions
    var verdict: Verdict = .unknown("not evaluated") { didSet { hasVerdict = true } }
    private(set) var hasVerdict: Bool = false
    var cacheReason: CacheReason?
    /// Whether the condition's claim is held, in which case it stays satisfied without re-evaluation.
    var isClaimed: Bool = false
    /// The longest measured duration of a check.
    var maxCheckDuration: Duration = .zero
    /// Whether the last evaluation was skipped or cancelled because an alternative was satisfied.
    private(set) var wasShortCircuited: Bool = false
    var hasPrepared: Bool = false
    /// Whether the condition has a preparation that is allowed and has not run yet.
    private(set) var canPrepare: Bool = false
    var preparationFailure: (any Error)?

    /// The condition's prompt timeout, or `nil` if this leaf may not prompt.
    var promptTimeout: Duration? { allowedActions.contains(.prompt) ? condition.promptTimeout : nil }

    var needsCheck: Bool { cacheReason == nil && !isClaimed }

    var isClaimable: Bool { verdict.isSatisfied && !isNegated && !isClaimed }

    /// Stores the `result` of an evaluation without prompting, and updates `canPrepare`.
    mutating func record(_ result: ConditionTree.EvaluationResult, _ context: ConditionContext) {
        verdict = result.verdict
        canPrepare = false
        wasShortCircuited = false
        if let elapsed = result.elapsed { maxCheckDuration = max(elapsed, maxCheckDuration) }
        guard verdict.kind == .unmet else { return }
        if isNegated, condition.promptTimeout != nil {
            verdict = .unknown("it requires a prompt, and a negated condition never prompts").final
        } else if let preparationFailure {
            verdict.reason += "; preparing it failed: \(preparationFailure)"
        } else if allowedActions.contains(.prepare), !hasPrepared {
            canPrepare = condition.preparation(context) != nil
        }
    }

    /// Caches the verdict of a prompt. An unmet `response`, such as a timeout, becomes final unless it is a
    /// postponement.
    mutating func recordResponse(_ response: Verdict, clock: OperationClock) {
        if let delay = response.recheckDelay {
            verdict = response
            cacheReason = .postponement(until: clock.time(after: delay))
        } else {
            verdict = response.kind == .unmet ? response.final : response
            cacheReason = .promptResponse
        }
    }

    mutating func markShortCircuited() {
        wasShortCircuited = true
        if !hasVerdict { verdict = .unknown("it was not awaited, because an alternative holds") }
    }

    /// Disables prompting and preparation, and clears `cacheReason`.
    mutating func resetForMonitoring() {
        allowedActions = []
        cacheReason = nil
    }

    /// Caches a final error verdict, because a condition that prompts cannot be monitored.
    mutating func rejectAsUnsustainable() {
        verdict = Verdict(
            RequestError(.conflict, "a condition that prompts cannot be required to keep holding"))
        cacheReason = .promptResponse
    }
}
