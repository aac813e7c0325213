/// Aggregation of the leaves' verdicts into the verdict of the tree.
extension ConditionTree {
    /// An action that may satisfy an unsatisfied tree. Cases are declared in order of precedence.
    enum Action: Comparable {
        case postponement(until: Duration)
        case prepare(leaf: Int)
        case prompt(leaf: Int)
    }

    /// The combined verdict of a subtree.
    struct AggregateVerdict {
        var kind: Verdict.Kind
        var isFinal: Bool
        /// The next action, or `nil` if the subtree is satisfied or no action can currently satisfy it.
        var nextAction: Action?
        /// Whether every blocking condition is wrapped in an ``IgnoredCondition``.
        var isIgnored: Bool = false
        /// Whether the negation of the subtree is also unmet.
        var isMoot: Bool = false
        /// Whether every blocking verdict is redundant.
        var isRedundant: Bool = false

        /// Whether the subtree is satisfied, or has an action that may satisfy it now or after a postponement.
        var isSatisfiable: Bool { kind == .satisfied || nextAction != nil }

        /// Whether the subtree is satisfied, or has a preparation or a prompt that can run now.
        var canProceed: Bool { if case .postponement = nextAction { false } else { isSatisfiable } }
    }

    var aggregateVerdict: AggregateVerdict { aggregateAll(roots) }

    var report: GateReport {
        let combined = aggregateVerdict
        let verdict = Verdict(
            kind: combined.kind, reason: "", isFinal: combined.isFinal,
            isRedundant: combined.kind == .unmet && combined.isRedundant, isMoot: combined.isMoot)
        return GateReport(verdict, entries: roots.flatMap { entries(of: $0, isParentBlocking: true) })
    }

    /// Returns whether the verdicts of the `pending` leaves are still needed. A satisfied alternative short-circuits
    /// its siblings.
    func needsVerdicts(from pending: Set<Int>) -> Bool {
        hasAlternatives ? roots.contains { depends($0, on: pending) } : !pending.isEmpty
    }

    private func depends(_ node: Node, on pending: Set<Int>) -> Bool {
        switch node {
        case .leaf(let index): return pending.contains(index)
        case .all(let members): return members.contains { depends($0, on: pending) }
        case .any(let members):
            let decided = members.filter { !depends($0, on: pending) }
            return decided.count < members.count && !decided.contains { aggregate($0).kind == .satisfied }
        case .not(let base, _), .ignored(let base): return depends(base, on: pending)
        }
    }

    private func aggregate(_ node: Node) -> AggregateVerdict {
        switch node {
        case .leaf(let index):
            let verdict = leaves[index].verdict
            return AggregateVerdict(
                kind: verdict.kind, isFinal: verdict.isFinal, nextAction: nextAction(for: index),
                isMoot: verdict.isMoot, isRedundant: verdict.isRedundant)
        case .all(let members): return aggregateAll(members)
        case .any(let members): return aggregateAny(members)
        case .not(let base, _):
            let base = aggregate(base)
            switch base.kind {
            case .satisfied: return AggregateVerdict(kind: .unmet, isFinal: base.isFinal)
            case .unmet where base.isMoot, .refused where base.isMoot:
                return AggregateVerdict(kind: .unmet, isFinal: false, isMoot: true)
            case .unmet, .refused: return AggregateVerdict(kind: .satisfied, isFinal: false)
            case .unknown: return base
            }
        case .ignored(let base):
            var base = aggregate(base)
            base.isIgnored = true
            return base
        }
    }

    /// Combines `members` with logical AND. The precedence is refused, unknown, unmet, satisfied.
    private func aggregateAll(_ members: [Node]) -> AggregateVerdict {
        var combined = AggregateVerdict(kind: .satisfied, isFinal: false, isIgnored: true, isRedundant: true)
        var hasMemberWithoutAction = false
        var hasNonMootMember = false
        for node in members {
            let member = aggregate(node)
            guard member.kind != .satisfied else { continue }
            if combined.kind != .refused, combined.kind != .unknown || member.kind == .refused {
                combined.kind = member.kind
            }
            combined.isFinal = combined.isFinal || member.isFinal
            // A member whose prompt or preparation has not run does not count as blocking.
            combined.isIgnored = combined.isIgnored && (member.isIgnored || member.nextAction != nil)
            combined.isRedundant = combined.isRedundant && (member.isRedundant || member.nextAction != nil)
            combined.nextAction = preferredAction(combined.nextAction, member.nextAction)
            hasMemberWithoutAction = hasMemberWithoutAction || member.nextAction == nil
            hasNonMootMember = hasNonMootMember || !member.isMoot
        }
        combined.isMoot = combined.kind == .unmet && !hasNonMootMember
        if hasMemberWithoutAction { combined.nextAction = nil } else { combined.isRedundant = false }
        return combined
    }

    /// Combines `members` with logical OR. The precedence is satisfied, unknown, refused, unmet.
    private func aggregateAny(_ members: [Node]) -> AggregateVerdict {
        var combined = AggregateVerdict(
            kind: .unmet, isFinal: true, isIgnored: !members.isEmpty, isRedundant: !members.isEmpty)
        for node in members {
            let member = aggregate(node)
            if member.kind == .satisfied { return member }
            if combined.kind != .unknown, member.kind != .unmet { combined.kind = member.kind }
            combined.isFinal = combined.isFinal && member.isFinal
            combined.isIgnored = combined.isIgnored && member.isIgnored
            combined.isMoot = combined.isMoot || member.isMoot
            combined.isRedundant = combined.isRedundant && member.isRedundant
            combined.nextAction = preferredAction(combined.nextAction, member.nextAction)
        }
        return combined
    }

    private func preferredAction(_ first: Action?, _ second: Action?) -> Action? {
        guard let first, let second else { return first ?? second }
        return min(first, second)
    }

    /// Returns the action that may satisfy the leaf at `index`, or `nil` if there is none.
    private func nextAction(for index: Int) -> Action? {
        guard leaves[index].verdict.kind == .unmet, !leaves[index].verdict.isFinal else { return nil }
        // A moot verdict means that no user can currently be prompted.
        if leaves[index].verdict.isMoot, !leaves[index].canPrepare { return nil }
        if case .postponement(let time) = leaves[index].cacheReason { return .postponement(until: time) }
        guard leaves[index].cacheReason == nil else { return nil }
        if leaves[index].canPrepare { return .prepare(leaf: index) }
        return leaves[index].promptTimeout == nil ? nil : .prompt(leaf: index)
    }

    /// Returns one report entry for each leaf under `node`. A negated subtree becomes a single entry.
    private func entries(of node: Node, isParentBlocking: Bool) -> [GateReport.Entry] {
        let combined = aggregate(node)
        let isBlocking = isParentBlocking && combined.kind != .satisfied
        switch node {
        case .leaf(let index):
            let leaf = leaves[index]
            var verdict = leaf.verdict
            verdict.publicReason = leaf.provider?.isPublic == true ? verdict.reason : nil
            let entry = GateReport.Entry(
                name: leaf.condition.name, verdict: verdict, provider: leaf.provider?.name, isNegated: false,
                isBlocking: isBlocking)
            return [entry]
        case .all(let members), .any(let members):
            return members.flatMap { entries(of: $0, isParentBlocking: isBlocking) }
        case .ignored(let base): return entries(of: base, isParentBlocking: isBlocking)
        case .not(let base, let name):
            let members = entries(of: base, isParentBlocking: false)
            let reason = members.map(\.verdict.reason).joined(separator: "; ")
            var verdict = Verdict(kind: combined.kind, reason: reason, isFinal: combined.isFinal)
            let singleEntry = members.count == 1 ? members[0] : nil
            verdict.publicReason = singleEntry?.verdict.publicReason
            let entry = GateReport.Entry(
                name: name, verdict: verdict, provider: singleEntry?.provider, isNegated: true,
                isBlocking: isBlocking)
            return [entry]
        }
    }
}
