import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests the order in which operations acquire contended categories.
@Suite(.timeLimit(.minutes(5)))
struct ContentionOrderTests {
    /// The state of one operation in the reference model.
    private struct ModelOperation {
        let categories: Set<String>
        let handle: OperationHandle<Void>
        let finishLatch: Latch
        /// The index of the unfinished dependency, or `nil` if there is none.
        var dependencyIndex: Int?
        var isRunning: Bool = false
    }

    /// Compares the queue with a reference scheduler that scans all operations after every state change.
    @Test func oldestOperationWithCapacityInAllCategoriesStartsFirst() async throws {
        for seed in 0..<SeededGenerator.scaledCaseCount(100) {
            var random = SeededGenerator(seed: seed)
            let maxConcurrent = random.randomElement(of: [2, 3, 5, Int.max])
            let limits = ["x": 1, "y": 2, "z": 3]
            let queue = AsyncOperationQueue(maxConcurrent: maxConcurrent)
            let otherQueue = AsyncOperationQueue()
            // Dependents of these become ready late, with lower sequence numbers than some existing waiters.
            let dependencies = (0..<3).map { _ in otherQueue.add { try await Latch().wait() } }
            defer { for queue in [queue, otherQueue] { queue.cancelAll() } }
            var model = (0..<30).map { index in
                let names = limits.keys.sorted().shuffled(using: &random).filter { _ in
                    random.randomBool(percentTrue: 50)
                }
                let finishLatch = Latch()
                let dependencyIndex =
                    random.randomBool(percentTrue: 30) ? random.randomInteger(in: 0...2) : nil
                let handle = queue.add(
                    after: dependencyIndex.map { [dependencies[$0]] } ?? [],
                    conditions: names.map { ConcurrencyLimit("\(#function) \($0)", to: limits[$0] ?? 0) },
                    unique: random.randomBool(percentTrue: 50) ? .keepingExisting("\(index)") : nil
                ) { try await finishLatch.wait() }
                return ModelOperation(
                    categories: Set(names), handle: handle, finishLatch: finishLatch,
                    dependencyIndex: dependencyIndex)
            }
            while !model.isEmpty {
                startEligibleOperations(in: &model, maxConcurrent: maxConcurrent, limits: limits)
                let startedIDs = queue.snapshot().filter { $0.obstacle == nil }.map(\.operation.id)
                try #require(startedIDs == model.filter(\.isRunning).map(\.handle.id), "seed \(seed)")
                let index = random.randomInteger(in: 0...model.count - 1)
                if let dependencyIndex = model[index].dependencyIndex {
                    dependencies[dependencyIndex].cancel()
                    _ = await dependencies[dependencyIndex].outcome
                    for index in model.indices where model[index].dependencyIndex == dependencyIndex {
                        model[index].dependencyIndex = nil
                    }
                } else if model[index].isRunning || random.randomBool(percentTrue: 10) {
                    let operation = model.remove(at: index)
                    if operation.isRunning { operation.finishLatch.open() } else { operation.handle.cancel() }
                    _ = await operation.handle.outcome
                }
            }
        }
    }

    @Test func operationEnqueuedDuringSuspensionDoesNotOvertakeWaiters() async throws {
        let queue = AsyncOperationQueue()
        let otherQueue = AsyncOperationQueue()
        let limit = ConcurrencyLimit(#function, to: 2)
        defer { queue.cancelAll() }
        for _ in 0..<2 { otherQueue.add(conditions: [limit]) { try await Latch().wait() } }
        let evaluationStarted = Latch()
        let evaluationMayFinish = Latch()
        let promptedIndices = Watched<Set<Int>>([])
        let slowCondition = BlockCondition {
            evaluationStarted.open()
            try await evaluationMayFinish.wait()
            return true
        }
        for index in 0..<3 {
            let prompt = ScriptedCondition(.unmet("prompt required")) {
                promptedIndices.update { _ = $0.insert(index) }
                try await Latch().wait()
                return .satisfied
            }
            queue.add(conditions: [limit, prompt] + (index == 2 ? [slowCondition] : [])) {}
            if index < 2 {
                try await waitForLastOperation(in: queue) { if case .exclusion = $0 { true } else { false } }
            }
        }
        try await evaluationStarted.wait()
        queue.suspend()
        otherQueue.cancelAll()
        await otherQueue.drain()
        evaluationMayFinish.open()
        try await waitForLastOperation(in: queue) { $0 == .suspension }
        queue.resume()
        #expect(try await promptedIndices.wait { $0.count == 2 } == [0, 1])
    }

    /// Polls until the `obstacle` of the last operation in `queue` satisfies `predicate`. Polling is necessary
    /// because no event is emitted when an operation enters a category's wait queue.
    private func waitForLastOperation(
        in queue: AsyncOperationQueue, blockedBy predicate: (OperationSnapshot.Obstacle?) -> Bool
    ) async throws {
        while !predicate(queue.snapshot().last?.obstacle) {
            try Task.checkCancellation()
            await Task.yield()
        }
    }

    /// The reference scheduler: in insertion order, marks as running each operation that has no unfinished
    /// dependency and fits within `maxConcurrent` and the `limits` of all its categories.
    private func startEligibleOperations(
        in model: inout [ModelOperation], maxConcurrent: Int, limits: [String: Int]
    ) {
        for index in model.indices where model[index].dependencyIndex == nil {
            let running = model.filter(\.isRunning)
            let hasCapacity = model[index].categories.allSatisfy { name in
                running.count { $0.categories.contains(name) } < limits[name] ?? 0
            }
            if hasCapacity, running.count < maxConcurrent { model[index].isRunning = true }
        }
    }
}
