import FoundationEssentials
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoRunStore
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct RunStoreTests {
    /// A record in format version 1, which every later release must be able to read.
    static let version1Record: String = """
        {"conditions":[{"name":"ac-power","reason":"on mains","verdict":"satisfied"}],"ended":"2027-01-02T03:05:00Z",\
        "name":"backup","pid":42,"requested":"2027-01-02T03:00:00Z","started":"2027-01-02T03:01:00Z","state":"succeeded",\
        "status":0,"verdict":"satisfied","version":1}
        """

    private func withRecordFile(_ body: (RunStore, (String) throws -> Void) throws -> Void) async throws {
        try await withTemporaryDirectory { directory in
            try Directory.create(directory + "/history/backup")
            let url = URL(
                filePath: directory + "/history/backup/1798859100000000000.0badcafe-42-7-1.succeeded.json")
            try body(RunStore(directory: directory)) { try Data($0.utf8).write(to: url) }
        }
    }

    @Test func version1RecordRoundTrips() async throws {
        try await withRecordFile { store, write in
            try write(Self.version1Record)
            let record = try #require(try store.pastRuns().first).get()
            let encoded = try JSONEncoder.proviso.encode(record)
            #expect(String(decoding: encoded, as: UTF8.self) == Self.version1Record)
            #expect(try store.lastSuccess(of: ResourceName("Backup")) == record.ended)
        }
    }

    @Test func newerOrCorruptRecordThrowsButCountsAsSuccess() async throws {
        try await withRecordFile { store, write in
            try write(Self.version1Record.replacing("\"version\":1", with: "\"version\":2"))
            let error = #expect(throws: ProvisoError.self) { try store.pastRuns()[0].get() }
            #expect(error?.description.contains("newer") == true)
            var random = SeededGenerator(seed: 1)
            for _ in 0..<SeededGenerator.scaledCaseCount(500) {
                var text = Array(Self.version1Record)
                let start = random.randomInteger(in: 0...text.count - 1)
                text.replaceSubrange(
                    start..<min(text.count, start + random.randomInteger(in: 0...8)),
                    with: random.randomText(from: ["\"", "{", "]", "null", "9"]))
                try write(String(text))
                #expect(try store.pastRuns().count == 1)
                #expect(try store.lastSuccess(of: ResourceName("backup")) != nil)
            }
        }
    }

    @Test func historyLimitAppliesPerRetentionClass() async throws {
        try await withTemporaryDirectory { directory in
            let store = try RunStore(directory: directory)
            let name = try ResourceName("a.b/c")
            for index in 0..<330 {
                let finalState: RunRecord.State = index < 2 ? .succeeded : index < 110 ? .failed : .blocked
                try RunRecorder(name, in: store).finish(as: finalState, isRedundant: index >= 220) {
                    $0.status = Int32(index)
                }
            }
            let statuses = try store.pastRuns(named: name).map { try $0.get().status }
            #expect(statuses == [1] + Array(10..<110) + Array(120..<220) + Array(230..<330))
            #expect(try store.logRecords(named: name, limit: nil).contains { try $0.get().state == .failed })
            #expect(try store.lastFinalState(of: name) == .blocked)
            #expect(try store.activeRuns().isEmpty)
        }
    }

    @Test func concurrentWritersLoseNoRecords() async throws {
        try await withTemporaryDirectory { directory in
            let store = try RunStore(directory: directory)
            let queue = AsyncOperationQueue()
            let writers = (0..<50).map { _ in
                queue.add { try RunRecorder(ResourceName("busy"), in: store).finish(as: .succeeded) { _ in } }
            }
            for writer in writers { try await writer.value }
            #expect(
                try store.pastRuns().map { try $0.get().state } == Array(repeating: .succeeded, count: 50))
        }
    }
}
