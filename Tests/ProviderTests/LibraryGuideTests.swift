import Foundation
import Proviso
import ProvisoNotifications
import ProvisoPolkit
import ProvisoTesting
import TestSupport
import Testing

/// The examples of docs/library.md, compiled beside Foundation.
@Suite(.timeLimit(.minutes(5)))
struct LibraryGuideTests {
    let queue: AsyncOperationQueue = AsyncOperationQueue()

    @Test func everyExampleInTheGuideIsInThisFile() throws {
        let source = try String(contentsOfFile: #filePath, encoding: .utf8).filter { !$0.isWhitespace }
        let examples = try codeBlocks("swift", in: "docs/library.md")
        #expect(examples.count == 6)
        for example in examples {
            #expect(source.contains(example.filter { !$0.isWhitespace }), "\(example)")
        }
    }

    @Test func limitsUniqueKeyAndCloseExampleRuns() async throws {
        let limits: [any OperationCondition] = [
            ConcurrencyLimit("uploads", to: 3), RateLimit("api", to: 10, per: .seconds(1)),
        ]
        let handle = queue.add(conditions: limits, unique: .keepingExisting("photo 17")) { context in
            context.reportProgress(0.5)
        }
        queue.close()
        await queue.drain()
        try await handle.value
    }

    /// Compiled but not run, because it never returns.
    private func monitorReports(_ online: any OperationCondition) async -> GateReport {
        let now = await online.report()
        for await report in online.reports() { print(report.verdict) }
        return now
    }

    /// Compiled but not run, because it would prompt on the real desktop.
    private func upload() async throws -> String {
        struct DiskHasRoom: OperationCondition {
            func evaluate(_ context: ConditionContext) async throws -> Verdict {  // a throw is "unknown"
                freeBytes() > 1 << 30 ? .satisfied : .unmet("less than 1 GiB is free")
            }
        }

        let queue = AsyncOperationQueue(maxConcurrent: 3)  // no argument: no limit
        let snapshot = queue.add { try await takeSnapshot() }
        let upload = queue.add(
            after: [snapshot],
            conditions: [
                NoFailedDependenciesCondition(),
                DiskHasRoom(),
                NegatedCondition(BlockCondition { await isPaused() }),
                MutuallyExclusive("backup"),
                AuthorizedFor(.polkit("org.example.backup")),
                UserConfirmationCondition("Upload the backup now?"),
            ],
            observers: [TimeoutObserver(.seconds(600))]
        ) {
            try await send(snapshot.value)
        }
        queue.add(CallbackOperation { finish in legacyFetch { error in finish(error) } })

        let receipt = try await upload.value  // throws an error that lists each failed condition
        upload.cancel()  // no effect once finished
        await queue.drain()
        return receipt
    }

    @Test func customOperationExampleRuns() async throws {
        struct Download: AsyncOperation {
            let conditions: [any OperationCondition] = [MutuallyExclusive<Download>()]

            func execute(_ context: OperationContext) async throws -> Int {
                context.reportProgress(0.5)
                return 42
            }

            func willFinish(_ outcome: OperationOutcome) {}  // before any observer
        }

        let group = GroupOperation(maxConcurrent: 2, failFast: true) { group in
            group.add(RetryOperation(Download(), maxAttempts: 5, backoff: .fibonacci(.seconds(1)).jittered()))
        }
        try await queue.add(group).value
        #expect(try await queue.add(Download()).value == 42)
    }

    @Test func sustainedConditionExampleFailsWhenConditionIsLost() async throws {
        let online = ScriptedCondition(.satisfied)
        let sync = queue.add(conditions: [SustainedCondition(online)], wait: .upTo(.seconds(3600))) {
            try await synchronize()
        }
        try await sync.waitForEvent("started")
        online.set(.unmet("offline"))
        #expect(await sync.outcome.error is ConditionLostError)
    }

    @Test func manualClockExampleTimesOut() async throws {
        let clock = ManualClock()
        let queue = AsyncOperationQueue(clock: OperationClock(clock))
        let slow = queue.add(observers: [TimeoutObserver(.seconds(60))]) { try await Latch().wait() }
        try await clock.advanceToSleeper(after: .seconds(60))
        let error = await slow.outcome.error  // a TimeoutError
        #expect(error is TimeoutError)
    }
}

private func freeBytes() -> Int { 0 }
private func isPaused() async -> Bool { false }
private func takeSnapshot() async throws -> Data { Data() }
private func send(_ snapshot: Data) async throws -> String { "" }
private func legacyFetch(_ completion: @escaping @Sendable ((any Error)?) -> Void) {}
private func synchronize() async throws { try await Latch().wait() }
