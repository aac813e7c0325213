import FoundationEssentials
import ProvisoRunStore
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

/// Tests compatibility with the files of earlier releases, the notification spool and the task state file.
struct StoredFormatTests {
    private let fixtureHome: String = "\(projectDirectory)/Tests/Fixtures/release-0.2.0/home"

    private func makeDirectories(state: String) -> StandardDirectories {
        StandardDirectories(scope: .user) { $0 == "XDG_STATE_HOME" ? state : nil }
    }

    @Test func readsVersion1RecordsOutputAndStalenessState() throws {
        let store = try RunStore(directory: fixtureHome + "/.local/state/proviso/runs")
        let expected: [RunRecord] = try JSONDecoder.read(
            from: FileDescriptor.contents(of: fixtureHome + "/log.json", limit: .max))
        #expect(try store.pastRuns().map { try $0.get() } == expected)
        #expect(try store.output(of: ResourceName("backup")) == Array("saved to /srv/backup\n".utf8))
        let staleness = try #require(store.stalenessState(of: ResourceName("overdue")))
        #expect(try #require(staleness.lastNotification) > staleness.firstRun)
    }

    @Test func readsVersion1SpooledNotification() async throws {
        try await withTemporaryDirectory { directory in
            try await runScriptOrThrow("cp -r \(fixtureHome)/.local/state/proviso \(directory)")
            let spool = try NotificationSpool(in: makeDirectories(state: directory))
            let notification = try spool.read(#require(spool.latestEntries().first))
            #expect(notification.title == "backup (Back up my documents) failed" && notification.isUrgent)
            #expect(notification.body.hasPrefix("saved to /srv/backup\n"))
            #expect(notification.redacted.body == "'sudo proviso log backup' has the details.")
        }
    }

    @Test func removingDisplayedNotificationPreservesReplacement() async throws {
        try await withTemporaryDirectory { directory in
            let spool = try NotificationSpool(in: makeDirectories(state: directory))
            let displayed = try spool.store(RunNotification(title: "old", body: "", isUrgent: true), key: "a")
            try spool.store(RunNotification(title: "new", body: "", isUrgent: true), key: "a")
            spool.remove(displayed)
            #expect(try spool.latestEntries().map { try spool.read($0).title } == ["new"])
        }
    }

    @Test func version1StateFileRoundTrips() async throws {
        try await withTemporaryDirectory { directory in
            let file = try TaskStateFile(ResourceName("a"), in: makeDirectories(state: directory))
            let fixture = try FileDescriptor.contents(
                of: "\(projectDirectory)/Tests/Fixtures/task-state-1.json", limit: .max)
            try FileDescriptor.writeAtomically(fixture, to: file.path)
            try file.save(#require(try file.load()))
            #expect(try FileDescriptor.contents(of: file.path, limit: .max) == fixture)
        }
    }

    @Test(arguments: [
        ("", "is damaged"), ("{\"version\":1", "is damaged"), ("{\"version\":2}", "newer format version 2"),
        ("{\"version\":1,\"hasPendingFiring\":false,\"firstRun\":1e300}", "is damaged"),
    ])
    func unreadableStateFileErrorIncludesPathAndCause(contents: String, cause: String) async throws {
        try await withTemporaryDirectory { directory in
            let file = try TaskStateFile(ResourceName("a"), in: makeDirectories(state: directory))
            try FileDescriptor.writeAtomically(contents.utf8, to: file.path)
            let error = #expect(throws: TaskStateFile.UnreadableError.self) { try file.load() }
            #expect([file.path, cause].allSatisfy { error?.description.contains($0) == true })
        }
    }
}
