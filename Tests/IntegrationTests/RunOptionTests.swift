import TestSupport
import Testing

/// `--keep-awake`, `--retry` and `--whenever`.
@Suite(.requiresContainer)
struct RunOptionTests {
    @Test func sleepIsInhibitedOnlyWhileWorkRuns() async throws {
        try await withTestContainer {
            let run = try Shell(
                "exec proviso run --name backup --keep-awake --wait 1h --while path:ok --on-loss pause -- sleep 1001"
            )
            try await run.wait(for: "waiting")
            try await expectScript(
                scriptFile("sleep-is-inhibited-only-while-work-runs"))
            try await expectScript(
                "run-from-cron 'proviso run --keep-awake -- wait-until grep inhibitor cron-output'",
                outputContains: "continuing without a sleep inhibitor")
        }
    }

    @Test func onlyConfirmationIsCachedAcrossAttempts() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                scriptFile("only-confirmation-is-cached-across-attempts"))
        }
    }

    @Test func triggerFiresOncePerMountWithoutIdleWakeups() async throws {
        try await withTestContainer {
            let run = try Shell(
                "mkdir disk; exec proviso run --whenever mounted:disk --settle 50ms -- sh -c 'echo RAN'")
            for round in 1...2 {
                try await run.wait(for: "nothing is mounted", count: round)
                try await runScriptOrThrow("sudo mount -t tmpfs test disk")
                try await run.wait(for: "RAN", count: round)
                try await runScriptOrThrow("sudo umount disk")
            }
            try await expectScript(
                "wait-until expect-no-wakeups --pid \(run.pid)")
            #expect(run.combinedOutput.ranges(of: "RAN").count == 2)
        }
    }
}
