/// An operation's conditions as a Boolean expression tree, with the latest verdict of each leaf.
struct ConditionTree: Sendable {
    /// An expression node. The payload of `leaf` is an index into `leaves`.
    indirect enum Node: Sendable {
        case leaf(Int)
        case all([Node])
        case any([Node])
        case not(Node, name: String)
        case ignored(Node)

        var leafIndices: [Int] {
            switch self {
            case .leaf(let index): [index]
            case .all(let members), .any(let members): members.flatMap(\.leafIndices)
            case .not(let base, _), .ignored(let base): base.leafIndices
            }
        }
    }

    /// A subtree that must remain satisfied while the operation runs.
    struct MonitoredSubtree: Sendable {
        var node: Node
        let response: SustainedCondition.LossResponse
    }

    /// The attributes that a node inherits from its ancestors.
    private struct InheritedFlags {
        var allowedActions: ConditionStructure.AllowedActions = .all
        var isNegated: Bool = false
        var isAlternative: Bool = false
        var isSustained: Bool = false
        var provider: AttributedCondition.Provider?
    }

    private(set) var roots: [Node] = []
    var leaves: [ConditionState] = []
    private(set) var categories: [ExclusionCategory] = []
    private(set) var monitoredSubtrees: [MonitoredSubtree] = []
    /// The contended conditions that are not negated, by leaf index.
    private(set) var contended: [Int: any ContendedCondition] = [:]
    private(set) var hasAlternatives: Bool = false

    init(_ conditions: [any OperationCondition]) {
        for condition in conditions {
            if case .exclusionOnly = condition.structure.form {
                addCategories(condition.exclusions)
            } else {
                roots.append(add(condition, in: InheritedFlags()))
            }
        }
    }

    /// Returns a copy rooted at `node`, with prompts and preparations disabled. The leaves outside `node` are marked as
    /// cached, so they are never evaluated.
    func makeSubtree(at node: Node) -> ConditionTree {
        var subtree = self
        let indices = node.leafIndices
        subtree.roots = [node]
        subtree.hasAlternatives =
            indices.count > 1 && indices.contains { leaves[$0].isAlternative || leaves[$0].isNegated }
        for index in leaves.indices { subtree.leaves[index].cacheReason = .promptResponse }
        for index in indices { subtree.leaves[index].resetForMonitoring() }
        return subtree
    }

    /// Adds the negation or disjunction that `build` returns. If it contains a sustained condition, the entire
    /// expression is monitored.
    private mutating func addExpression(_ build: (inout ConditionTree) -> Node) -> Node {
        let initialCount = monitoredSubtrees.count
        let node = build(&self)
        guard initialCount < monitoredSubtrees.count else { return node }
        for index in initialCount..<monitoredSubtrees.count { monitoredSubtrees[index].node = node }
        for index in node.leafIndices where leaves[index].promptTimeout != nil {
            leaves[index].rejectAsUnsustainable()
        }
        return node
    }

    /// Appends the leaves of `condition` recursively, and returns its node.
    private mutating func add(_ condition: any OperationCondition, in outer: InheritedFlags) -> Node {
        var inner = outer
        switch condition.structure.form {
        case .contended(let condition):
            if !outer.isNegated { contended[leaves.count] = condition }
            fallthrough
        case .single, .exclusionOnly:
            if outer.allowedActions.contains(.exclude) { addCategories(condition.exclusions) }
            var leaf = ConditionState(
                condition: condition, isNegated: outer.isNegated, isAlternative: outer.isAlternative,
                provider: outer.provider, allowedActions: outer.allowedActions)
            if outer.isSustained, leaf.promptTimeout != nil { leaf.rejectAsUnsustainable() }
            leaves.append(leaf)
            return .leaf(leaves.count - 1)
        case .all(let members): return .all(members.map { add($0, in: inner) })
        case .any(let members):
            inner.isAlternative = true
            hasAlternatives = true
            return addExpression { tree in .any(members.map { tree.add($0, in: inner) }) }
        case .negated(let base):
            inner.allowedActions.formIntersection(.exclude)
            inner.isNegated = true
            return addExpression { .not($0.add(base, in: inner), name: condition.name) }
        case .ignored(let base): return .ignored(add(base, in: inner))
        case .attributed(let base, let provider):
            inner.provider = provider
            return add(base, in: inner)
        case .restricted(let base, let allowedActions):
            inner.allowedActions.formIntersection(allowedActions)
            return add(base, in: inner)
        case .sustained(let base, let response):
            inner.isSustained = true
            let node = add(base, in: inner)
            monitoredSubtrees.append(MonitoredSubtree(node: node, response: response))
            return node
        }
    }

    /// Merges `newCategories` into `categories`. For a duplicate, the lower limit applies.
    private mutating func addCategories(_ newCategories: [ExclusionCategory]) {
        for category in newCategories {
            if let index = categories.firstIndex(where: category.isSame) {
                if category.limit < categories[index].limit { categories[index] = category }
            } else {
                categories.append(category)
            }
        }
    }
}
