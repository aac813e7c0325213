import Downloader
import Foundation
import Proviso
import ProvisoTesting
import Testing

@Suite(.timeLimit(.minutes(2)))
struct DownloaderTests {
    let clock: ManualClock = ManualClock()
    let recorder: RecordingObserver = RecordingObserver()
    let downloader: Downloader

    init() { downloader = Downloader(clock: OperationClock(clock), observers: [recorder]) }

    @Test func duplicateRequestsShareOneDownloadAndReportProgress() async throws {
        let file = Data((0..<1 << 20).map(UInt8.init(truncatingIfNeeded:)))
        let latch = Latch()
        let server = try LoopbackServer(serving: file) { _ in
            await latch.waitIgnoringCancellation()
            return 206
        }
        let downloads = [downloader.download(server.makeURL("a")), downloader.download(server.makeURL("a"))]
        latch.open()
        #expect(try await downloads[0].value == file && downloads[0] == downloads[1])
        #expect(server.requestedPaths.value == ["/a"])
        #expect(
            recorder.events.map(\.description).filter { $0.contains("%") }
                == [25, 50, 75, 100].map { "\($0)% done" })
    }

    @Test func enforcesConcurrencyAndRateLimits() async throws {
        let latch = Latch()
        let requestTimes = Watched<[Duration]>([])
        let server = try LoopbackServer(serving: Data([1])) { [clock] _ in
            requestTimes.update { $0.append(clock.now.offset) }
            await latch.waitIgnoringCancellation()
            return 206
        }
        let downloads = (0..<6).map { downloader.download(server.makeURL("\($0)")) }
        try await recorder.wait(for: "started", count: 6)
        try await requestTimes.wait { $0.count >= 2 }
        #expect(server.requestedPaths.value.count == 2)
        latch.open()
        try await recorder.wait(for: "finished", count: 4)
        try await clock.advanceToSleeper(after: .seconds(1))
        for download in downloads { _ = try await download.value }
        #expect(requestTimes.value == [0, 0, 0, 0, 1, 1].map(Duration.seconds))
    }

    @Test func retriesStatus503ButNotStatus404() async throws {
        let server = try LoopbackServer(serving: Data([1])) { [clock] path in
            path == "/missing" ? 404 : clock.now.offset < .seconds(6) ? 503 : 206
        }
        let busy = downloader.download(server.makeURL("busy"))
        let missing = downloader.download(server.makeURL("missing"))
        try await clock.advanceToSleeper(after: .seconds(2))
        try await clock.advanceToSleeper(after: .seconds(4))
        await downloader.finish()
        #expect(try await busy.value == Data([1]))
        #expect(await missing.outcome.error != nil)
        #expect(server.requestedPaths.value.sorted() == ["/busy", "/busy", "/busy", "/missing"])
        await #expect(throws: QueueClosedError.self) {
            try await downloader.download(server.makeURL("late")).value
        }
    }
}
