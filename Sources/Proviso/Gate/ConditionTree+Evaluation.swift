/// Evaluation of the leaves' conditions.
extension ConditionTree {
    /// A verdict, and the duration of its evaluation if that was measured.
    typealias EvaluationResult = (verdict: Verdict, elapsed: Duration?)

    /// The result of a child task of `evaluate`: a leaf's verdict, or a signal from the change listener.
    private enum EvaluationEvent {
        case result(EvaluationResult, leaf: Int)
        case change
    }

    /// The lower bound of a check's timeout, even if the deadline is closer or has passed.
    private static let minimumCheckTimeout: Duration = .seconds(2)

    /// Evaluates, concurrently and without prompting, the leaves that are neither cached nor claimed.
    ///
    /// It returns as soon as the remaining verdicts cannot affect the result.
    ///
    /// - Parameters:
    ///   - context: The context to evaluate in. Its `mayPrompt` is ignored.
    ///   - deadline: The clock time at which the gate stops waiting, from which each check's timeout is derived.
    ///   - listener: Reports alternatives that change during the call, which are then re-evaluated.
    ///   - selected: The leaf indices to evaluate, or `nil` for all. Short-circuited leaves are always included.
    mutating func check(
        _ context: ConditionContext, deadline: Duration? = nil, listener: ChangeListener? = nil,
        only selected: Set<Int>? = nil
    ) async {
        var context = context
        context.mayPrompt = false
        for index in leaves.indices {
            if case .postponement(let time) = leaves[index].cacheReason, context.clock.now >= time {
                leaves[index].cacheReason = nil
            }
        }
        // Evaluating a single condition without a task group halves the time of a gate.
        if leaves.count == 1 {
            guard leaves[0].needsCheck, selected?.isEmpty != true else { return }
            return leaves[0].record(await Self.check(leaves[0], context, deadline, isTimed: false), context)
        }
        let selection = leaves.indices.filter {
            leaves[$0].needsCheck && (selected?.contains($0) != false || leaves[$0].wasShortCircuited)
        }
        await evaluate(Set(selection), isPrompting: false, context, deadline, listener)
    }

    /// Evaluates the leaf at `index` with prompting enabled. The prompt is cancelled if `listener` reports a change
    /// that satisfies an alternative.
    mutating func prompt(_ index: Int, _ context: ConditionContext, listener: ChangeListener? = nil) async {
        await evaluate([index], isPrompting: true, context, nil, listener)
    }

    /// Invalidates the cached prompt responses that must not outlive a wait. Call it before waiting.
    ///
    /// A refusal stays cached, and a failed prompt is retried. An approval applies only to the state in which it was
    /// given, so it is invalidated if anything other than a failed prompt blocks the gate.
    mutating func invalidateStaleResponses() {
        let promptedIndices = leaves.indices.filter {
            leaves[$0].cacheReason == .promptResponse && !leaves[$0].verdict.isFinal
        }
        var simulatedTree = self
        for index in promptedIndices { simulatedTree.leaves[index].verdict = .satisfied }
        let retainsApprovals = simulatedTree.aggregateVerdict.isSatisfiable
        for index in promptedIndices where !retainsApprovals || !leaves[index].verdict.isSatisfied {
            leaves[index].cacheReason = nil
        }
    }

    /// Evaluates the leaves in `selection` in a task group, with prompting enabled if `isPrompting` is true. Leaves
    /// that are still pending when the result is decided are cancelled and marked as short-circuited.
    private mutating func evaluate(
        _ selection: Set<Int>, isPrompting: Bool, _ context: ConditionContext, _ deadline: Duration?,
        _ listener: ChangeListener?
    ) async {
        var pendingSelection = selection
        var pending = selection
        defer { for index in pending { leaves[index].markShortCircuited() } }
        guard needsVerdicts(from: selection) else { return }
        let listener = hasAlternatives ? listener : nil
        let isTimed = hasAlternatives
        await withTaskGroup(of: EvaluationEvent.self) { group in
            defer { group.cancelAll() }
            var indicesToStart = selection
            var isListening = false
            repeat {
                for index in indicesToStart.sorted() {
                    let shouldPrompt = isPrompting && pendingSelection.contains(index)
                    group.addTask { [leaf = leaves[index]] in
                        if shouldPrompt { return await .result(Self.prompt(leaf, context), leaf: index) }
                        return await .result(
                            Self.check(leaf, context, deadline, isTimed: isTimed), leaf: index)
                    }
                }
                if let listener, !isListening, !pendingSelection.isEmpty, !Task.isCancelled {
                    isListening = true
                    group.addTask {
                        try? await listener.waitForChange()
                        return .change
                    }
                }
                if case .result(let result, let index) = await group.next() {
                    pending.remove(index)
                    if pendingSelection.remove(index) != nil, isPrompting {
                        leaves[index].recordResponse(result.verdict, clock: context.clock)
                    } else {
                        leaves[index].record(result, context)
                    }
                } else {
                    isListening = false
                }
                // Changes are handled only until `selection` has been evaluated, so they cannot prolong the loop
                // forever.
                indicesToStart =
                    (pendingSelection.isEmpty ? nil : listener)?.takeChanges {
                        leaves[$0].isAlternative && leaves[$0].needsCheck && !pending.contains($0)
                    } ?? []
                pending.formUnion(indicesToStart)
            } while needsVerdicts(from: pending)
        }
    }

    /// Evaluates `leaf` without prompting. The verdict is unknown if the evaluation times out.
    ///
    /// The timeout is the time until `deadline` or a `promptTimeout` below the default, whichever is shorter, so that a
    /// hung service cannot block for longer than the caller's total wait. It is at least twice `maxCheckDuration`, so
    /// that a slow check can finish. Without a timeout, the duration is measured only if `isTimed` is true.
    static func check(
        _ leaf: ConditionState, _ context: ConditionContext, _ deadline: Duration?, isTimed: Bool
    ) async -> EvaluationResult {
        let condition = leaf.condition
        let shortTimeout = condition.promptTimeout.flatMap { $0 < .defaultPromptTimeout ? $0 : nil }
        guard let timeout = deadline.map({ $0 - context.clock.now }) ?? shortTimeout else {
            let start = isTimed ? context.clock.now : nil
            return (await verdict(of: condition, context), start.map { context.clock.now - $0 })
        }
        let start = context.clock.now
        let limit = max(minimumCheckTimeout, leaf.maxCheckDuration * 2, min(timeout, shortTimeout ?? timeout))
        let result = try? await context.clock.limit(to: limit) { await verdict(of: condition, context) }
        guard let result else { return (.unknown("the check did not finish in time"), nil) }
        return (result, context.clock.now - start)
    }

    /// Evaluates `leaf` with prompting enabled. The verdict is unmet if its `promptTimeout` expires.
    private static func prompt(_ leaf: ConditionState, _ context: ConditionContext) async -> EvaluationResult
    {
        let timeout = leaf.condition.promptTimeout ?? .defaultPromptTimeout
        let response = try? await context.clock.limit(to: timeout) {
            await verdict(of: leaf.condition, context.withPrompting(true))
        }
        return (response ?? .unmet("no answer within \(timeout.text)"), nil)
    }

    private static func verdict(of condition: any OperationCondition, _ context: ConditionContext) async
        -> Verdict
    {
        do { return try await condition.evaluate(context) } catch { return Verdict(error) }
    }
}
