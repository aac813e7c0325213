import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem
import ProvisoTesting
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct FileLockTests {
    let queue: AsyncOperationQueue = AsyncOperationQueue()

    @Test func heldLockIsUnmetNamesOwnerAndWakesWaiter() async throws {
        try await withTemporaryDirectory { directory in
            let lock = try FileLock("../Backup", directory: directory)
            let latch = Latch()
            try await queue.add(conditions: [lock]) { try await latch.wait() }.waitForEvent("started")
            let verdict = try await report(of: FileLock(" ../BACKUP", directory: directory)).verdict
            #expect(verdict.kind == .unmet && verdict.reason.contains("(pid \(getpid()))"))
            let waiter = queue.add(conditions: [lock], wait: .forever) {}
            try await waiter.waitForEvent("waiting")
            latch.open()
            try await waiter.value
        }
    }

    @Test func slotsLimitConcurrencyAndLockOrderCannotDeadlock() async throws {
        try await withTemporaryDirectory { directory in
            let poolCounter = ConcurrencyCounter()
            let exclusiveCounter = ConcurrencyCounter()
            let poolLock = try FileLock("pool", slots: 3, directory: directory)
            let first = try FileLock("a", directory: directory)
            let second = try FileLock("b", directory: directory)
            for index in 0..<20 {
                queue.add(conditions: [poolLock], wait: .forever) {
                    poolCounter.increment()
                    try await poolCounter.counts.wait { $0.peak >= 3 }
                    poolCounter.decrement()
                }
                queue.add(conditions: index % 2 == 0 ? [first, second] : [second, first], wait: .forever) {
                    await exclusiveCounter.incrementWhileYielding()
                }
            }
            await queue.drain()
            #expect(poolCounter.peak == 3)
            #expect(exclusiveCounter.peak == 1)
        }
    }

    @Test func waitersAcquireInFIFOOrderWithoutStarvation() async throws {
        try await withTemporaryDirectory { directory in
            let first = try FileLock("a", directory: directory)
            let second = try FileLock("b", directory: directory)
            let latch = Latch()
            let order = Watched<[Int]>([])
            let owner = queue.add(conditions: [first, second]) { try await latch.wait() }
            try await owner.waitForEvent("started")
            for index in 0..<20 {
                let conditions: [any OperationCondition] =
                    index % 3 == 0 ? [second, first] : [first, MutuallyExclusive("\(directory) \(index)")]
                let waiter = queue.add(conditions: conditions, wait: .forever) {
                    order.update { $0.append(index) }
                }
                try await waiter.waitForEvent("waiting")
            }
            latch.open()
            await queue.drain()
            #expect(order.value == Array(0..<20))
        }
    }

    @Test func operationBlockedByConcurrencyLimitHoldsNoLock() async throws {
        try await withTemporaryDirectory { directory in
            let lock = try FileLock("a", directory: directory)
            let latch = Latch()
            queue.maxConcurrent = 1
            queue.add { try await latch.wait() }
            let prompt = ScriptedCondition(.unmet("prompt"), answer: { .satisfied })
            let prompted = queue.add(conditions: [lock, prompt], wait: .forever) {}
            try await prompted.waitForEvent("ready")
            #expect(try await report(of: lock, wait: .forever).verdict.isSatisfied)
            latch.open()
            try await prompted.value
        }
    }

    @Test func invalidNameOrSlotCountThrows() {
        for name in ["", " ", "a\nb", String(repeating: "x", count: 81)] {
            #expect(throws: RequestError.self) { try FileLock(name) }
        }
        for slots in [0, -1, 257] { #expect(throws: RequestError.self) { try FileLock("a", slots: slots) } }
    }

    @Test func reportStreamYieldsWhenLockIsAcquired() async throws {
        try await withTemporaryDirectory { directory in
            let lock = try FileLock("a", directory: directory)
            let latch = Latch()
            var reports = lock.reports().makeAsyncIterator()
            #expect(await reports.next()?.verdict.isSatisfied == true)
            let owner = queue.add(conditions: [lock]) { try await latch.wait() }
            #expect(await reports.next()?.verdict.kind == .unmet)
            latch.open()
            try await owner.value
        }
    }
}
