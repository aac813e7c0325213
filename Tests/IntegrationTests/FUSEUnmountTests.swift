import TestSupport
import Testing

/// The removal of a FUSE mount is detected through an event, without waiting for a poll or a timeout.
@Suite(.requiresContainer)
struct FUSEUnmountTests {
    private let mountShare: String =
        "mkdir -p real share; touch real/file; bindfs --no-allow-other real share"

    @Test(arguments: ["mounted:share", "path:share/file"])
    func unmountStopsWorkBeforeNextPoll(condition: String) async throws {
        try await withTestContainer(.none, condition) {
            try await runScriptOrThrow(mountShare)
            // The work exits before the first poll, which is due after 5 seconds.
            try await expectScript(
                "proviso run --while \(condition) -- sh -c 'sleep 1; fusermount3 -u -z share; sleep 3'",
                exitCode: 76)
        }
    }

    @Test func unmountOfShareNamedBySourceStopsWorkBeforeNextPoll() async throws {
        try await withTestContainer {
            try await runScriptOrThrow("sudo mount --mkdir -t tmpfs nas:/export /mnt/nas")
            try await expectScript(
                "proviso run --while mounted:nas:/export -- sh -c 'sleep 1; sudo umount /mnt/nas; sleep 3'",
                exitCode: 76)
        }
    }

    @Test func mountDuringWaitDoesNotEndSubscription() async throws {
        try await withTestContainer {
            let run = try Shell("exec proviso run --wait forever --if path:share/flag -- true")
            try await run.wait(for: "does not exist")
            try await runScriptOrThrow("\(mountShare); touch real/flag")
            try await run.expectExit()
            #expect(!run.combinedOutput.contains("checking every"))
        }
    }

    @Test func unmountEndsCheckBlockedOnServer() async throws {
        try await withTestContainer {
            try await runScriptOrThrow("\(mountShare); pkill -STOP -x bindfs")
            let check = try Shell("exec proviso check --if mounted:share")
            try await runScriptOrThrow(
                "wait-until pgrep -P \(check.pid); sudo umount --lazy --no-canonicalize $PWD/share")
            try await check.expectExit(code: 1, outputContains: ["nothing is mounted"])
            try await runScriptOrThrow("pkill -KILL -x bindfs")
        }
    }
}
