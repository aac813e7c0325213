import TestSupport
import Testing

/// Tasks whose files are deleted or damaged, or cannot be written.
@Suite(.requiresContainer)
struct TaskDamageTests {
    @Test(arguments: ["rm", "truncate -s 7"])
    func lostStateIsReportedAndRebuiltWithoutLosingOrRepeatingWork(damage: String) async throws {
        try await withTestContainer(.none, damage) {
            try await runScriptOrThrow(
                scriptFile("lost-state-is-reported-and-rebuilt-without-losing-or-repeating-work", damage))
        }
    }

    @Test func taskWithDeletedFileOrTimerIsListedAndRemovable() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("task-with-deleted-file-or-timer-is-listed-and-removable"),
                outputContains: "a broken", "b broken")
        }
    }

    @Test func taskRunsWhenRecordIsUnwritable() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("task-runs-when-record-is-unwritable"), outputContains: "No space left")
        }
    }

    @Test func outputWriteErrorFailsRun() async throws {
        try await withTestContainer {
            try await expectScript(
                "proviso task add a -- echo text; expect-status 125 proviso start a >/dev/full; proviso log a",
                outputContains: "failed", "No space left")
        }
    }

    @Test func hungFileServerBlocksNeitherListNorStatus() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("hung-file-server-blocks-neither-list-nor-status"))
        }
    }
}
