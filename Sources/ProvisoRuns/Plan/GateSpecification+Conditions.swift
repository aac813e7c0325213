@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

extension GateSpecification {
    /// Whether the gate is only checked, or guards a workload.
    enum EvaluationMode: Sendable {
        /// Wraps a prompting condition. `isConfirmation` is true if a satisfied verdict also applies to retries.
        typealias PromptDecorator =
            @Sendable (any OperationCondition, _ isConfirmation: Bool) -> any OperationCondition

        /// There is no workload. Conditions may prompt, but are not prepared or monitored, and `--lock` is only probed.
        case check
        /// The gate guards the workload of the given plan.
        case run(RunPlan, decoratePrompt: PromptDecorator)

        fileprivate var plan: RunPlan? { if case .run(let plan, _) = self { plan } else { nil } }
    }

    /// One alternative of a clause.
    private typealias Member = (condition: any OperationCondition, traits: GateConditions.TermTraits)

    /// Creates the conditions, or throws the first error in their requests. No user is prompted.
    func makeConditions(in context: RunContext, for mode: EvaluationMode, _ requester: Requester) async throws
        -> GateConditions
    {
        let needsConfirmation = requests.contains {
            context.registry.descriptionWithoutLoading(of: $0.name).traits.contains(.asksConsent)
        }
        let origin = needsConfirmation ? requester.origin(in: context.workingDirectory) : nil
        var conditions: [any OperationCondition] = []
        var traits: [[GateConditions.TermTraits]] = []
        for clause in clauses {
            var members: [Member] = []
            for term in clause.terms {
                do {
                    members.append(try await makeMember(for: term, in: clause, context, mode, origin: origin))
                } catch { throw term.addLocation(to: error) }
            }
            let alternatives = members.map(\.condition)
            let condition = alternatives.count == 1 ? alternatives[0] : AnyOfCondition(alternatives)
            let isMonitored = clause.isSustained && mode.plan != nil
            conditions.append(isMonitored ? SustainedCondition(condition, onLoss: .report) : condition)
            traits.append(members.map(\.traits))
        }
        let mayPrompt = traits.joined().contains(where: \.mayPrompt)
        let locks = try makeLocks(for: conditions.flatMap(\.exclusions), mode: mode, mayPrompt: mayPrompt)
        let restricted = (conditions + locks).map {
            RestrictedCondition($0, mayPrompt: isInteractive, mayPrepare: isInteractive && mode.plan != nil)
        }
        return GateConditions(conditions: restricted, traits: traits + locks.map { _ in [.lock] })
    }

    /// Creates a `FileLock` condition for each `--lock` and each of `exclusions`.
    ///
    /// An exclusion category applies only within this process and ignores `--wait`, so it is converted to a lock. In
    /// `check` mode, only those locks are acquired, and only if `mayPrompt` is true; the rest are probed.
    private func makeLocks(for exclusions: [ExclusionCategory], mode: EvaluationMode, mayPrompt: Bool) throws
        -> [any OperationCondition]
    {
        let exclusive = locksExclusions ? Set(try exclusions.map { try ResourceName($0.description) }) : []
        return try exclusive.union(locks.keys).sorted { $0.description < $1.description }.map { lockName in
            let slots = exclusive.contains(lockName) ? 1 : locks[lockName] ?? 1
            let lock = try FileLock(lockName.description, slots: slots)
                .owned(by: name, forCommand: mode.plan?.command.isEmpty == false)
            let isAcquired = mode.plan != nil || (mayPrompt && exclusive.contains(lockName))
            return AttributedCondition(
                isAcquired ? lock : lock.probe, provider: FileLock.providerName, isPublic: true)
        }
    }

    private func makeMember(
        for term: Term, in clause: Clause, _ context: RunContext, _ mode: EvaluationMode, origin: String?
    ) async throws -> Member {
        var request = term.request
        request.runName = name?.description
        request.wait = wait
        request.purpose = mode.plan?.purpose
        request.summary = mode.plan?.description
        request.origin = origin
        request.workingDirectory = context.workingDirectory
        request.environment = context.environment
        var condition: any OperationCondition
        do {
            condition = try await context.registry.makeCondition(request)
        } catch let error as RequestError where error.code == .unknownName {
            guard let oppositeName = context.registry.opposite(of: request.name) else { throw error }
            let opposite = oppositeName + request.word.dropFirst(request.name.count)
            let hint = "did you mean --\(term.option.opposite.name) \(opposite.controlEscaped)?"
            throw RequestError(.unknownName, "there is no condition \(request.name.quoted); \(hint)")
        }
        guard !clause.isSustained && !clause.isTrigger || condition.promptTimeout == nil else {
            let option = clause.terms[0].option.name
            throw RequestError(
                .conflict, "\(request.name.quoted) may prompt, so --\(option) cannot watch it; use --if")
        }
        let declaredTraits = context.registry.descriptionWithoutLoading(of: request.name).traits
        let traits = GateConditions.TermTraits(
            isTransient: declaredTraits.contains(.transient), isTrigger: clause.isTrigger,
            mayPrompt: condition.promptTimeout != nil && !term.isNegated && isInteractive,
            condition: condition, isNegated: term.isNegated)
        if case .run(_, let decoratePrompt) = mode, traits.mayPrompt {
            condition = decoratePrompt(condition, declaredTraits.contains(.asksConsent))
        }
        condition = AttributedCondition(
            condition, provider: request.name, isPublic: context.registry.isPublic(request.name))
        return (term.isNegated ? NegatedCondition(condition) : condition, traits)
    }

    /// Evaluates the gate with a no-op operation on `queue`, and returns the report whether or not the gate opens.
    package func check(in context: RunContext, on queue: AsyncOperationQueue, for requester: Requester)
        async throws -> GateReport
    {
        let conditions = try await makeConditionsToCheck(in: context, for: requester)
        do {
            return try await queue.add(
                AsyncBlockOperation { $0.report }, conditions: conditions, wait: wait,
                onBehalfOf: requester.subject
            ).join()
        } catch let error as BlockedError {
            return error.report
        }
    }

    /// Throws the first error in the condition requests, without evaluating any condition.
    package func validate(in context: RunContext, for requester: Requester) async throws {
        _ = try await makeConditions(in: context, for: .check, requester)
    }

    /// Returns a stream of the current report and of each later change. No user is prompted.
    package func reports(in context: RunContext, for requester: Requester, clock: OperationClock) async throws
        -> AsyncStream<GateReport>
    {
        try await AllOfCondition(makeConditionsToCheck(in: context, for: requester)).reports(
            ConditionContext(subject: requester.subject, clock: clock))
    }

    private func makeConditionsToCheck(in context: RunContext, for requester: Requester) async throws
        -> [any OperationCondition]
    {
        // An empty gate is an error, so that an unset shell variable does not produce a satisfied verdict.
        guard !clauses.isEmpty || !locks.isEmpty else {
            throw RequestError(.missingValue, "no condition was given; add one, as in --if ac-power")
        }
        return try await makeConditions(in: context, for: .check, requester).conditions
    }
}
