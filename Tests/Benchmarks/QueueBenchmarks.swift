import CMalloc
import Foundation
import Proviso
import ProvisoTesting

enum QueueBenchmarks {
    private struct AlwaysSatisfiedCondition: OperationCondition {
        func evaluate(_ context: ConditionContext) -> Verdict { .satisfied }
    }

    /// An asynchronous `Operation` that finishes from a callback. It inherits `@unchecked Sendable` from `Operation`.
    private final class FoundationCallbackOperation: Operation, @unchecked Sendable {
        override var isAsynchronous: Bool { true }
        override var isFinished: Bool { finishedFlag.value }
        private let finishedFlag: Watched<Bool> = Watched(false)

        override func start() {
            DispatchQueue.global().async {
                self.willChangeValue(forKey: "isFinished")
                self.finishedFlag.update { $0 = true }
                self.didChangeValue(forKey: "isFinished")
            }
        }
    }

    @Sendable static func compareWithFoundation() async throws {
        let count = 50_000
        func compareWorkload(
            _ name: String, maxConcurrent: Int?, _ addOperations: @escaping (AsyncOperationQueue) -> Void
        ) async throws {
            try await BenchmarkHarness.compareWarmSamples(
                "\(name), concurrency \(maxConcurrent.map(String.init) ?? "unlimited")"
            ) {
                await measureProviso(count, maxConcurrent: maxConcurrent, addOperations)
            } with: {
                await measureFoundation(count, maxConcurrent: maxConcurrent) { queue in
                    for _ in 0..<count { queue.addOperation {} }
                }
            }
        }
        for maxConcurrent in [1, 3, nil] {
            try await compareWorkload("Independent operations", maxConcurrent: maxConcurrent) { queue in
                for _ in 0..<count { queue.add {} }
            }
        }
        for maxConcurrent in [1, 3, nil] {
            try await compareWorkload("With a condition and an observer", maxConcurrent: maxConcurrent) {
                queue in
                for _ in 0..<count {
                    queue.add(
                        conditions: [AlwaysSatisfiedCondition()], observers: [FinishedObserver { _, _ in }]
                    ) {}
                }
            }
        }
        try await compareWorkload("With a condition and an observer of every event", maxConcurrent: 3) {
            queue in
            for _ in 0..<count {
                queue.add(conditions: [AlwaysSatisfiedCondition()], observers: [BlockObserver { _, _ in }]) {}
            }
        }
        try await compareWorkload("With two conditions", maxConcurrent: 3) { queue in
            for _ in 0..<count {
                queue.add(conditions: [AlwaysSatisfiedCondition(), AlwaysSatisfiedCondition()]) {}
            }
        }
        try await BenchmarkHarness.compareSamples(
            "Two queues with two producer threads, and one queue with one", rounds: 101
        ) {
            await BenchmarkHarness.measureTime(per: count) {
                await withTaskGroup(of: Void.self) { group in
                    for _ in 0..<2 {
                        group.addTask {
                            _ = await measureProviso(1, maxConcurrent: 3) { queue in
                                for _ in 0..<count / 2 { queue.add {} }
                            }
                        }
                    }
                }
            }
        } with: {
            await measureProviso(count, maxConcurrent: 3) { queue in for _ in 0..<count { queue.add {} } }
        }
        try await BenchmarkHarness.compareWarmSamples("Callback operations, concurrency 3") {
            await measureProviso(count, maxConcurrent: 3) { queue in
                for _ in 0..<count {
                    queue.add(CallbackOperation { finish in DispatchQueue.global().async { finish() } })
                }
            }
        } with: {
            await measureFoundation(count, maxConcurrent: 3) { queue in
                for _ in 0..<count { queue.addOperation(FoundationCallbackOperation()) }
            }
        }
        try await BenchmarkHarness.compareSamples("Memory per pending operation", rounds: 3, unit: "bytes") {
            await measurePendingBytes(count) { queue, count in for _ in 0..<count { queue.add {} } }
        } with: {
            let queue = OperationQueue()
            queue.isSuspended = true
            let bytes = measureHeapGrowth(per: count) { for _ in 0..<count { queue.addOperation {} } }
            queue.isSuspended = false
            await drainQueue(queue)
            return bytes
        }
        try await BenchmarkHarness.compareSamples("A chain of 10,000", rounds: 1) {
            await measureProviso(10_000, maxConcurrent: nil) { addChain($0, 10_000) }
        } with: {
            await measureFoundation(10_000, maxConcurrent: nil) { queue in
                let operations = (0..<10_000).map { _ in BlockOperation {} }
                for (operation, previous) in zip(operations.dropFirst(), operations) {
                    operation.addDependency(previous)
                }
                queue.addOperations(operations, waitUntilFinished: false)
            }
        }
    }

    /// Measures the scheduling latency of an unrelated task, and the heap that finished operations retain.
    @Sendable static func measureInterference() async throws {
        let queue = AsyncOperationQueue()
        let busyWait: @Sendable () -> Void = {
            let deadline = ContinuousClock.now + .milliseconds(1)
            while ContinuousClock.now < deadline {}
        }
        for _ in 0..<4000 { queue.add { busyWait() } }
        var latencies: [Double] = []
        for _ in 0..<50 { latencies.append(await BenchmarkHarness.measureTime { await Task.yield() }) }
        BenchmarkHarness.printLatencies(
            "Scheduling latency of another task during 4,000 CPU-bound operations", latencies)
        await queue.drain()
        let timeout = TimeoutObserver(.seconds(3600))
        let initialBytes = allocatedBytes
        for _ in 0..<20_000 { queue.add(observers: [timeout]) {} }
        await queue.drain()
        BenchmarkHarness.printLine(
            "Heap retained after 20,000 operations with a timeout: \(Int(allocatedBytes - initialBytes) / 1024) KiB"
        )
        withExtendedLifetime((queue, timeout)) {}
    }

    /// Compares the cost per operation at two sizes. The queue is suspended until all operations are added.
    @Sendable static func measureScaling() async throws {
        let workloads: [(String, (AsyncOperationQueue, Int) -> Void)] = [
            ("Independent", { queue, count in for _ in 0..<count { queue.add {} } }),
            (
                "Mixed priorities",
                { queue, count in
                    for index in 0..<count { queue.add(priority: OperationPriority.allCases[index % 5]) {} }
                }
            ),
            ("Chain", addChain),
            ("Fan-in", { queue, count in queue.add(after: (0..<count).map { _ in queue.add {} }) {} }),
            (
                "Fan-out",
                { queue, count in
                    let root = queue.add {}
                    for _ in 0..<count { queue.add(after: [root]) {} }
                }
            ),
            (
                "Contended exclusion",
                { queue, count in
                    for index in 0..<count { queue.add(conditions: [MutuallyExclusive("c\(index % 3)")]) {} }
                }
            ),
            (
                "Concurrency limit of 3",
                { queue, count in
                    for _ in 0..<count { queue.add(conditions: [ConcurrencyLimit("c", to: 3)]) {} }
                }
            ),
            (
                "Rate limit",
                { queue, count in
                    for _ in 0..<count {
                        queue.add(conditions: [RateLimit("c", to: 10_000, per: .milliseconds(1))]) {}
                    }
                }
            ),
            (
                "Unique keys, all distinct",
                { queue, count in
                    for index in 0..<count { queue.add(unique: .keepingExisting("\(index)")) {} }
                }
            ),
            (
                "Unique keys, each replacing the previous",
                { queue, count in for _ in 0..<count { queue.add(unique: .replacingExisting("a")) {} } }
            ),
            (
                "Concurrency limit, rate limit and unique keys",
                { queue, count in
                    let limits: [any OperationCondition] = [
                        ConcurrencyLimit("c", to: 3), RateLimit("r", to: 200, per: .milliseconds(1)),
                    ]
                    for index in 0..<count {
                        queue.add(conditions: limits, unique: .keepingExisting("\(index)")) {}
                    }
                }
            ),
            (
                "With a condition",
                { queue, count in
                    for _ in 0..<count { queue.add(conditions: [AlwaysSatisfiedCondition()]) {} }
                }
            ),
            (
                "With a timeout",
                { queue, count in
                    for _ in 0..<count { queue.add(observers: [TimeoutObserver(.seconds(3600))]) {} }
                }
            ),
            (
                "In a retry",
                { queue, count in for _ in 0..<count { queue.add(RetryOperation(AsyncBlockOperation {})) } }
            ),
            (
                "Cancel all",
                { queue, count in
                    for _ in 0..<count { queue.add {} }
                    queue.cancelAll()
                }
            ),
        ]
        for (name, addOperations) in workloads where ["Independent", "Chain"].contains(name) {
            try await BenchmarkHarness.compareSamples("\(name), memory", rounds: 1, unit: "bytes") {
                await measurePendingBytes(100_000, addOperations)
            } with: {
                await measurePendingBytes(1_000_000, addOperations)
            }
        }
        for (name, addOperations) in workloads {
            let measureSize = { (count: Int) in
                // Without this, only the smaller size would reuse pages that are already mapped.
                malloc_trim(0)
                return await measureProviso(count, maxConcurrent: 4) { queue in
                    queue.suspend()
                    addOperations(queue, count)
                    queue.resume()
                }
            }
            try await BenchmarkHarness.compareSamples(name, rounds: 3) {
                await measureSize(100_000)
            } with: {
                await measureSize(1_000_000)
            }
        }
    }

    private static func measurePendingBytes(_ count: Int, _ addOperations: (AsyncOperationQueue, Int) -> Void)
        async -> Double
    {
        // The previous round's worker may still be deallocating its queue.
        try? await Task.sleep(for: .milliseconds(200))
        let queue = AsyncOperationQueue()
        queue.suspend()
        let bytes = measureHeapGrowth(per: count) { addOperations(queue, count) }
        queue.resume()
        await queue.drain()
        return bytes
    }

    private static func addChain(_ queue: AsyncOperationQueue, _ count: Int) {
        var previous = queue.add {}
        for _ in 1..<count { previous = queue.add(after: [previous]) {} }
    }

    private static func measureProviso(
        _ count: Int, maxConcurrent: Int?, _ addOperations: (AsyncOperationQueue) -> Void
    ) async -> Double {
        await BenchmarkHarness.measureTime(per: count) {
            let queue = AsyncOperationQueue(maxConcurrent: maxConcurrent)
            addOperations(queue)
            await queue.drain()
        }
    }

    private static func measureFoundation(
        _ count: Int, maxConcurrent: Int?, _ addOperations: (OperationQueue) -> Void
    ) async
        -> Double
    {
        await BenchmarkHarness.measureTime(per: count) {
            let queue = OperationQueue()
            queue.maxConcurrentOperationCount =
                maxConcurrent ?? OperationQueue.defaultMaxConcurrentOperationCount
            addOperations(queue)
            await drainQueue(queue)
        }
    }

    private static func drainQueue(_ queue: OperationQueue) async {
        await withCheckedContinuation { continuation in
            Thread.detachNewThread {
                queue.waitUntilAllOperationsAreFinished()
                continuation.resume()
            }
        }
    }

    private static var allocatedBytes: Double { Double(mallinfo2().uordblks + mallinfo2().hblkhd) }

    private static func measureHeapGrowth(per count: Int, _ allocate: () -> Void) -> Double {
        let initialBytes = allocatedBytes
        allocate()
        return (allocatedBytes - initialBytes) / Double(count)
    }
}
