import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests `MutuallyExclusive`: acquisition order, re-entry by child operations and deadlock detection.
@Suite(.timeLimit(.minutes(5)))
struct ExclusionTests {
    let log: Watched<[Int]> = Watched([])

    @Test func categoryIsAcquiredInInsertionOrderAcrossQueues() async {
        let queues = [AsyncOperationQueue(), AsyncOperationQueue()]
        let concurrency = ConcurrencyCounter()
        for index in 0..<200 {
            queues[index % 3 % 2].add(
                conditions: [MutuallyExclusive("order")], priority: index % 5 == 0 ? .high : .normal
            ) {
                log.append(index)
                await concurrency.incrementWhileYielding()
            }
        }
        for queue in queues { await queue.drain() }
        #expect(log.value == Array(0..<200))
        #expect(concurrency.peak == 1)
    }

    @Test func typeAndNameAreDistinctCategories() {
        #expect(ExclusionCategory(String.self) != ExclusionCategory("Swift.String"))
        #expect(MutuallyExclusive<Int>().exclusions == [ExclusionCategory(Int.self)])
    }

    @Test func cancellingWaiterLeavesNextWaiterBlockedOnHolder() async throws {
        let queue = AsyncOperationQueue()
        let latch = Latch()
        let exclusive = MutuallyExclusive("middle")
        let holder = queue.add(conditions: [exclusive]) { try await latch.wait() }
        let middle = queue.add(conditions: [exclusive]) {}
        let last = queue.add(conditions: [exclusive]) {}
        middle.cancel()
        _ = await middle.outcome
        #expect(
            queue.snapshot().last?.obstacle == .exclusion(ExclusionCategory("middle"), holder: holder.erased))
        latch.open()
        try await last.value
    }

    @Test func waitingForSlotOrConditionHoldsNoCategory() async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        let latch = Latch()
        let exclusive = MutuallyExclusive("idle")
        queue.add { try await latch.wait() }
        let prompt = ScriptedCondition(.unmet("prompt required"), answer: { .satisfied })
        let prompting = queue.add(conditions: [exclusive, prompt]) {}
        let waiting = queue.add(conditions: [exclusive, ScriptedCondition(.unmet("no"))], wait: .forever) {}
        try await prompting.waitForEvent("ready")
        try await waiting.waitForEvent("waiting")
        try await AsyncOperationQueue().add(conditions: [exclusive]) {}.value
        waiting.cancel()
        latch.open()
        try await prompting.value
    }

    @Test func preparationsOfExclusiveConditionsNeverOverlap() async throws {
        let queue = AsyncOperationQueue()
        let concurrency = ConcurrencyCounter()
        let handles = (0..<20).map { _ in
            let condition = ScriptedCondition(
                .unmet("down"), exclusions: [ExclusionCategory("vpn")],
                preparation: {
                    await concurrency.incrementWhileYielding()
                    $0.set(.satisfied)
                })
            return queue.add(conditions: [condition]) { await concurrency.incrementWhileYielding() }
        }
        for handle in handles { try await handle.value }
        #expect(concurrency.peak == 1)
    }

    @Test func childrenReenterGroupCategoryButExcludeEachOther() async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        let concurrency = ConcurrencyCounter()
        let exclusive = MutuallyExclusive("shared")
        let group = GroupOperation { group in
            for _ in 0..<10 {
                group.add(conditions: [exclusive]) { await concurrency.incrementWhileYielding() }
            }
        }
        try await queue.add(group, conditions: [exclusive]).value
        #expect(concurrency.peak == 1)
    }

    @Test func childAcquiresCategoryAheadOfOperationWaitingForSlot() async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        let latch = Latch()
        let exclusive = MutuallyExclusive("contended")
        queue.add(
            GroupOperation { group in
                try await latch.wait()
                group.add(conditions: [exclusive]) { log.append(1) }
            })
        queue.add(conditions: [exclusive]) { log.append(2) }
        latch.open()
        await queue.drain()
        #expect(log.value == [1, 2])
    }

    @Test func circularWaitThrowsDeadlockErrorThatDescribesCycle() async throws {
        let queue = AsyncOperationQueue()
        let startCount = Watched(0)
        let groups = [("A", "B"), ("B", "A")].map { held, requested in
            let group = GroupOperation { group in
                startCount.update { $0 += 1 }
                try await startCount.wait { $0 == 2 }
                group.add(name: "child of \(held)", conditions: [MutuallyExclusive("cycle " + requested)]) {}
            }
            return queue.add(group, name: "group \(held)", conditions: [MutuallyExclusive("cycle " + held)])
        }
        var errors: [any Error] = []
        for group in groups { errors += (await group.outcome.error as? GroupError)?.errors ?? [] }
        let error = try #require(errors.first as? DeadlockError)
        #expect(errors.count == 1)
        #expect(error.cycle.contains("child of A needs 'cycle B', held by group B"))
        #expect(error.cycle.contains("group B waits for its child child of B"))
    }

    @Test(arguments: ["the group", "its dependent", "its slot"])
    func childDependingOnOperationBlockedByItsGroupDeadlocks(target: String) async throws {
        let queue = AsyncOperationQueue(maxConcurrent: 1)
        let dependency = Watched<AnyOperationHandle?>(nil)
        let group = queue.add(
            GroupOperation { $0.add(after: [try await dependency.wait { $0 != nil }].compactMap(\.self)) {} })
        let other = queue.add(after: target == "its dependent" ? [group] : []) {}
        dependency.update { $0 = target == "the group" ? group.erased : other.erased }
        #expect((await group.outcome.error as? GroupError)?.errors.first is DeadlockError)
        try await other.value
    }

    @Test func conditionIsReevaluatedAfterCategoryIsAcquired() async throws {
        let queue = AsyncOperationQueue()
        let exclusive = MutuallyExclusive("once")
        let isDone = Watched(false)
        let evaluationStarted = Latch()
        let first = queue.add(conditions: [exclusive]) {
            try await evaluationStarted.wait()
            isDone.update { $0 = true }
        }
        let slowCondition = BlockCondition {
            let wasDone = isDone.value
            evaluationStarted.open()
            try await first.value
            return !wasDone
        }
        #expect(await queue.add(conditions: [exclusive, slowCondition]) {}.blockedReport != nil)
    }

    @Test func deadlockFormedLaterBehindAnotherWaiterIsDetected() async throws {
        let queue = AsyncOperationQueue()
        let exclusive = MutuallyExclusive("late")
        let latch = Latch()
        let dependencies = Watched<[AnyOperationHandle]>([])
        let childRecorder = RecordingObserver()
        let group = queue.add(
            GroupOperation {
                $0.add(after: try await dependencies.wait { !$0.isEmpty }, observers: [childRecorder]) {}
            },
            conditions: [exclusive])
        queue.add(conditions: [exclusive]) {}
        dependencies.append(
            queue.add(after: [queue.add { try await latch.wait() }], conditions: [exclusive]) {}.erased)
        try await childRecorder.wait(for: "added")
        latch.open()
        await queue.drain()
        #expect((await group.outcome.error as? GroupError)?.errors.first is DeadlockError)
    }
}
