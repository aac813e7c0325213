import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests actor isolation, task context inheritance and scheduling fairness.
@Suite(.timeLimit(.minutes(5)))
struct TaskContextTests {
    /// Holds a task-local value that shows whether code runs in the caller's task context.
    private enum TaskLocals {
        @TaskLocal static var value: Int = 0
    }

    /// Adds closures that mutate actor-isolated state.
    private actor Counter {
        private(set) var count: Int = 0

        func add(to queue: AsyncOperationQueue) {
            queue.add { self.count += 1 }
            queue.add { context in self.count += context.handle.state == .executing ? 1 : 0 }
        }
    }

    @Test func closureInheritsActorIsolation() async {
        let queue = AsyncOperationQueue()
        let counter = Counter()
        for _ in 0..<100 { await counter.add(to: queue) }
        await queue.drain()
        #expect(await counter.count == 200)
    }

    @Test(arguments: [false, true])
    func inheritsTaskContextPropagatesTaskLocalsAndPriority(inherits: Bool) async throws {
        let queue = AsyncOperationQueue(inheritsTaskContext: inherits)
        let observedValues = Watched<[Int]>([])
        let operationsAdded = Latch()
        let body = AsyncBlockOperation {
            observedValues.append(TaskLocals.value + (Task.currentPriority == .high ? 100 : 0))
        }
        Task.detached(priority: .high) {
            TaskLocals.$value.withValue(7) {
                queue.add(body)
                queue.add(RetryOperation(body))
                queue.add(GroupOperation { $0.add(body) })
            }
            operationsAdded.open()
        }
        try await operationsAdded.wait()
        await queue.drain()
        #expect(observedValues.value == Array(repeating: inherits ? 107 : 0, count: 3))
        let blocked = queue.add { try await Latch().wait() }
        try await blocked.waitForEvent("started")
        blocked.cancel()
        #expect(await blocked.outcome.isCancelled)
    }

    @Test func addInvokesNoObserverOrCancellationHandlerSynchronously() async throws {
        let queue = AsyncOperationQueue()
        let observedValues = Watched<[Int]>([])
        let observer = BlockObserver { _, _ in observedValues.append(TaskLocals.value) }
        for _ in 0..<500 {
            TaskLocals.$value.withValue(1) {
                _ = queue.add(observers: [observer], unique: .replacingExisting("a")) {
                    try await withTaskCancellationHandler {
                        try await Latch().wait()
                    } onCancel: {
                        observedValues.append(TaskLocals.value)
                    }
                }
            }
            await Task.yield()
        }
        queue.cancelAll()
        await queue.drain()
        #expect(observedValues.value.count > 1000 && !observedValues.value.contains(1))
    }

    @Test(arguments: [[], [BlockCondition { true }]])
    func cancellationByStartedObserverPreventsExecution(conditions: [BlockCondition]) async {
        let queue = AsyncOperationQueue()
        let runCount = Watched(0)
        let observers: [any OperationObserver] = [RecordingObserver(), StartedObserver { $0.cancel() }]
        for _ in 0..<500 {
            queue.add(conditions: conditions, observers: observers) { runCount.update { $0 += 1 } }
        }
        await queue.drain()
        #expect(runCount.value == 0)
    }

    @Test func cancellingDrainDoesNotCancelOperations() async throws {
        let queue = AsyncOperationQueue()
        let latch = Latch()
        let handle = queue.add { try await latch.wait() }
        let drainTask = Task { await queue.drain() }
        drainTask.cancel()
        await drainTask.value
        latch.open()
        try await handle.value
    }

    /// Each body busy-waits until the detached task has run, for at most 1 ms. If the workers never yielded,
    /// the task would starve and `spinCount` would reach 4000.
    @Test func nonSuspendingBodiesDoNotStarveOtherTasks() async {
        let queue = AsyncOperationQueue()
        let hasRun = Watched(false)
        let spinCount = Watched(0)
        queue.suspend()
        for index in 0..<4000 {
            queue.add {
                if index == 100 { Task.detached { hasRun.update { $0 = true } } }
                let deadline = ContinuousClock.now + .milliseconds(1)
                while !hasRun.value, ContinuousClock.now < deadline {}
                spinCount.update { $0 += hasRun.value ? 0 : 1 }
            }
        }
        queue.resume()
        await queue.drain()
        #expect(spinCount.value < 3900)
    }

    @Test func satisfiedConditionsPreserveSerialOrder() async {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        let order = Watched<[Int]>([])
        var random = SeededGenerator(seed: 1)
        for index in 0..<200 {
            let yieldCount = random.randomInteger(in: 0...2)
            let condition = BlockCondition {
                for _ in 0..<yieldCount { await Task.yield() }
                return true
            }
            queue.add(conditions: random.randomBool(percentTrue: 70) ? [condition] : []) {
                order.append(index)
            }
        }
        await queue.drain()
        #expect(order.value == Array(0..<200))
    }

    @Test func waitingOrSlowConditionDoesNotBlockLaterOperations() async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        let latch = Latch()
        let condition = ScriptedCondition(.unmet("not yet"))
        queue.add(conditions: [condition], wait: .forever) {}
        let slow = BlockCondition {
            try await latch.wait()
            return true
        }
        queue.add(conditions: [slow]) {}
        try await queue.add { latch.open() }.value
        condition.set(.satisfied)
        await queue.drain()
    }
}
