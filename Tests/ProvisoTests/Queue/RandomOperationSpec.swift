import Proviso
import ProvisoTesting
import TestSupport

/// The specification of one operation in a random graph. The operation checks scheduler invariants as it runs.
struct RandomOperationSpec: Sendable {
    /// The behavior of the operation's conditions, apart from exclusions and limits.
    enum GateKind {
        case none
        case satisfied
        case slow
        case unmet
        case prompting
        case preparable
        case satisfiedLater
    }

    /// A composite operation that wraps the operation.
    enum WrapperKind: CaseIterable {
        case retry
        case repetition
        case group
    }

    let id: Int
    let seed: Int
    let ancestorIDs: [Int]
    let queueName: String
    /// The `maxConcurrent` of the queue that the operation is added to.
    let maxConcurrent: Int
    var categories: [String] = []
    /// Whether the operation is subject to the graph's shared `ConcurrencyLimit` of 2.
    var hasConcurrencyLimit: Bool = false
    var hasRateLimit: Bool = false
    /// The wrappers to apply, innermost first.
    var wrappers: [WrapperKind] = []
    /// Whether the outermost wrapper also acquires the categories, which the operation then re-enters.
    var wrapperHoldsCategories: Bool = false
    var gate: GateKind = .none
    var priority: OperationPriority = .normal
    var yieldCount: Int = 0
    var throwsError: Bool = false
    var children: [RandomOperationSpec] = []
    var childMaxConcurrent: Int = 1

    /// Builds the operation with its conditions and wrappers, and adds it to `queue`. It reports to `checker`.
    func add(
        to queue: AsyncOperationQueue, after dependencies: [AnyOperationHandle],
        _ checker: SchedulerInvariantChecker
    ) -> AnyOperationHandle {
        let recorder = checker.makeRecorder(for: self)
        var body = AsyncBlockOperation { context in
            let areDependenciesFinished = dependencies.allSatisfy { $0.state == .finished }
            checker.check(areDependenciesFinished, "\(id) started before a dependency finished")
            checker.check(gate != .unmet, "\(id) ran although its condition failed")
            try await checker.trackExecution(of: self, usesSlot: true) {
                if !children.isEmpty {
                    try await context.run(
                        GroupOperation(maxConcurrent: childMaxConcurrent) {
                            for child in children { _ = child.add(to: $0, after: [], checker) }
                        })
                }
                if throwsError { throw TestError() }
            }
        }
        var exclusions: [any OperationCondition] = categories.map { MutuallyExclusive($0) }
        if hasConcurrencyLimit { exclusions.append(ConcurrencyLimit("two \(seed)", to: 2)) }
        body.conditions = exclusions + makeGateConditions(checker)
        if hasRateLimit { body.addCondition(RateLimit("rate \(seed)", to: 2, per: .microseconds(50))) }
        var operation: any AsyncOperation = body
        for wrapper in wrappers {
            let inner = operation
            operation = wrap(inner, in: wrapper)
        }
        return add(
            operation, to: queue, after: dependencies, wrapperHoldsCategories ? exclusions : [], recorder)
    }

    private var waitPolicy: WaitPolicy { gate == .satisfiedLater ? .forever : .never }

    private func add(
        _ operation: some AsyncOperation, to queue: AsyncOperationQueue,
        after dependencies: [AnyOperationHandle], _ conditions: [any OperationCondition],
        _ recorder: RecordingObserver
    ) -> AnyOperationHandle {
        queue.add(
            operation, after: dependencies, conditions: conditions, wait: waitPolicy, observers: [recorder],
            priority: priority
        ).erased
    }

    private func wrap(_ operation: some AsyncOperation, in wrapper: WrapperKind) -> any AsyncOperation {
        switch wrapper {
        case .retry: RetryOperation(operation, maxAttempts: 2, backoff: .constant(.zero))
        case .repetition: RepeatOperation(operation, count: 2)
        case .group:
            GroupOperation { $0.add(operation, after: [$0.add(DelayOperation(.zero))], wait: waitPolicy) }
        }
    }

    private func makeGateConditions(_ checker: SchedulerInvariantChecker) -> [any OperationCondition] {
        let callCount = Watched(0)
        let promptOrPrepare: @Sendable () async throws -> Void = {
            callCount.update { $0 += 1 }
            checker.check(callCount.value == 1 || !wrappers.isEmpty, "\(id) prompted or prepared twice")
            try await checker.trackExecution(of: self, usesSlot: false) {}
        }
        let slowCondition = BlockCondition {
            await Task.yield()
            return gate != .unmet
        }
        switch gate {
        case .none: return []
        case .satisfied: return [BlockCondition { true }]
        case .slow: return [slowCondition, BlockCondition { true }]
        case .unmet: return [BlockCondition { true }, slowCondition]
        case .prompting:
            let prompt = ScriptedCondition(.unmet("prompt required")) {
                try await promptOrPrepare()
                return .satisfied
            }
            return [prompt]
        case .preparable:
            return [
                ScriptedCondition(
                    .unmet("down"),
                    preparation: {
                        try await promptOrPrepare()
                        $0.set(.satisfied)
                    })
            ]
        case .satisfiedLater:
            let condition = ScriptedCondition(.unmet("not yet"))
            Task {
                for _ in 0..<yieldCount * 3 { await Task.yield() }
                condition.set(.satisfied)
            }
            return [condition]
        }
    }
}
