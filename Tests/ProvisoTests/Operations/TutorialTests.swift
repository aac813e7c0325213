import FoundationEssentials
import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Runs the code blocks of UploadingPhotos.md. Each must appear here verbatim, apart from whitespace.
@Suite(.timeLimit(.minutes(5)))
struct TutorialTests {
    /// The tutorial's operation.
    struct Upload: AsyncOperation {
        let photo: String
        let conditions: [any OperationCondition] = [
            ConcurrencyLimit("uploads", to: 3), RateLimit("photo server", to: 10, per: .seconds(1)),
        ]

        func execute(_ context: OperationContext) async throws {
            try await send(photo) { context.reportProgress($0) }
        }
    }

    /// The tutorial's condition.
    struct SignedIn: OperationCondition {
        func evaluate(_ context: ConditionContext) async throws -> Verdict {
            try await hasAccount() ? .satisfied : .unmet("nobody is signed in")
        }
    }

    @Test func uploadSucceedsAndReportsProgress() async throws {
        var reportedProgress: [Double] = []
        let show = { (fraction: Double) in
            reportedProgress.append(fraction)
            progressObserved.open()
        }
        let queue = AsyncOperationQueue()
        let upload = queue.add(
            RetryOperation(
                Upload(photo: "beach.jpg"), maxAttempts: 5, backoff: .exponential(from: .seconds(1))),
            conditions: [SignedIn()], wait: .upTo(.seconds(3600)), unique: .keepingExisting("beach.jpg"))
        for await case .progressed(let fraction) in upload.events { show(fraction) }
        try await upload.value

        queue.close()
        await queue.drain()
        #expect(reportedProgress == [1])
    }

    @Test func fileContainsEveryTutorialCodeBlock() throws {
        let source = try String(contentsOfFile: #filePath, encoding: .utf8).filter { !$0.isWhitespace }
        let examples = try codeBlocks("swift", in: "Sources/Proviso/Proviso.docc/UploadingPhotos.md")
        #expect(
            examples.count == 4 && examples.allSatisfy { source.contains($0.filter { !$0.isWhitespace }) })
    }
}

/// Opens when the test receives a progress event. `send` waits for it, so that the test cannot miss the event.
private let progressObserved: Latch = Latch()

private func hasAccount() async throws -> Bool { true }

private func send(_ photo: String, progress: (Double) -> Void) async throws {
    progress(1)
    try await progressObserved.wait()
}
