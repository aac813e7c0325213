import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Property-based tests of the scheduler on random dependency graphs.
@Suite(.timeLimit(.minutes(30)))
struct RandomGraphTests {
    @Test func schedulerInvariantsHoldInRandomGraphs() async {
        for seed in 0..<SeededGenerator.scaledCaseCount(500) {
            var graph = RandomGraph(seed: seed)
            let violations = await graph.run()
            guard violations.isEmpty else { return #expect(violations.isEmpty, "seed \(seed)") }
        }
    }

    @Test func serialQueueRunsReadyOperationsByPriorityThenInsertionOrder() async {
        for seed in 0..<SeededGenerator.scaledCaseCount(200) {
            var random = SeededGenerator(seed: seed)
            let queue = AsyncOperationQueue(maxConcurrent: 1)
            let order = Watched<[Int]>([])
            queue.suspend()
            var operations: [(priority: OperationPriority, dependencies: [Int])] = []
            var handles: [OperationHandle<Void>] = []
            for index in 0..<30 {
                let priority = random.randomElement(of: OperationPriority.allCases)
                let dependencyIndices = operations.indices.filter { _ in random.randomBool(percentTrue: 5) }
                let dependencies = dependencyIndices.map { handles[$0] }
                handles.append(queue.add(after: dependencies, priority: priority) { order.append(index) })
                operations.append((priority, dependencyIndices))
            }
            queue.resume()
            await queue.drain()
            var expected: [Int] = []
            let indicesByRank = operations.indices.sorted {
                (-operations[$0].priority.rawValue, $0) < (-operations[$1].priority.rawValue, $1)
            }
            while let next = indicesByRank.first(where: {
                !expected.contains($0) && operations[$0].dependencies.allSatisfy(expected.contains)
            }) {
                expected.append(next)
            }
            #expect(order.value == expected, "seed \(seed)")
        }
    }
}

/// A seeded random graph of operations on two queues, with random cancellation and suspension.
private struct RandomGraph {
    private let seed: Int
    private let checker: SchedulerInvariantChecker = SchedulerInvariantChecker()
    private var random: SeededGenerator

    init(seed: Int) {
        self.seed = seed
        random = SeededGenerator(seed: seed)
    }

    /// Builds and runs the graph. Returns the invariant violations, or queue snapshots after a 60-second timeout.
    mutating func run() async -> [String] {
        let concurrencyLimits = (0..<2).map { _ in random.randomElement(of: [1, 1, 2, 3, Int.max]) }
        let queues = concurrencyLimits.map { AsyncOperationQueue(maxConcurrent: $0) }
        var handles: [AnyOperationHandle] = []
        for _ in 0..<random.randomInteger(in: 1...14) {
            let index = random.randomInteger(in: 0...1)
            let spec = makeSpec(
                ancestorIDs: [], queueName: "queue \(index)", maxConcurrent: concurrencyLimits[index])
            let dependencies = handles.filter { _ in random.randomBool(percentTrue: 15) }
            handles.append(spec.add(to: queues[index], after: dependencies, checker))
            if random.randomBool(percentTrue: 20) { random.randomElement(of: handles).cancel() }
            if random.randomBool(percentTrue: 5) { queues[index].suspend() }
            if random.randomBool(percentTrue: 30) { await Task.yield() }
        }
        for queue in queues { queue.resume() }
        for _ in 0..<random.randomInteger(in: 0...10) { await Task.yield() }
        if random.randomBool(percentTrue: 30) { random.randomElement(of: handles).cancel() }
        let finished = Latch()
        Task { [handles] in
            for handle in handles { _ = await handle.outcome }
            finished.open()
        }
        if (try? await OperationClock.continuous.limit(to: .seconds(60), finished.wait)) == nil {
            return ["timed out after 60 s: \(queues.flatMap { $0.snapshot() })"]
        }
        return checker.collectViolations()
    }

    /// Returns a random specification, with child operations nested at most two levels deep.
    private mutating func makeSpec(ancestorIDs: [Int], queueName: String, maxConcurrent: Int)
        -> RandomOperationSpec
    {
        var spec = RandomOperationSpec(
            id: checker.makeID(), seed: seed, ancestorIDs: ancestorIDs, queueName: queueName,
            maxConcurrent: maxConcurrent)
        spec.categories = ["x", "y", "z"].filter { _ in random.randomBool(percentTrue: 25) }.map {
            "\($0) \(seed)"
        }
        spec.gate = random.randomElement(of: [
            .none, .none, .none, .satisfied, .slow, .unmet, .prompting, .preparable, .satisfiedLater,
        ])
        spec.hasConcurrencyLimit = random.randomBool(percentTrue: 25)
        spec.hasRateLimit = random.randomBool(percentTrue: 10)
        spec.wrappers = (0..<random.randomElement(of: [0, 0, 1, 2, 3])).map { _ in
            random.randomElement(of: RandomOperationSpec.WrapperKind.allCases)
        }
        spec.wrapperHoldsCategories = random.randomBool(percentTrue: 30)
        spec.priority = random.randomElement(of: OperationPriority.allCases)
        spec.yieldCount = random.randomInteger(in: 0...3)
        spec.throwsError = random.randomBool(percentTrue: 10)
        if ancestorIDs.count < 2, random.randomBool(percentTrue: 20) {
            spec.childMaxConcurrent = random.randomElement(of: [1, 2, Int.max])
            spec.children = (0..<random.randomInteger(in: 1...3)).map { _ in
                makeSpec(
                    ancestorIDs: ancestorIDs + [spec.id], queueName: "group \(spec.id)",
                    maxConcurrent: spec.childMaxConcurrent)
            }
        }
        return spec
    }
}
