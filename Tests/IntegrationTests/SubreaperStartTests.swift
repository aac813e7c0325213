import TestSupport
import Testing

/// A subreaper that is killed or stopped between the command's `exec` and its own start report.
@Suite(.requiresContainer)
struct SubreaperStartTests {
    /// Delays every `setpgid`, which the subreaper calls in that interval, so that the command always wins the race.
    private let delayedProviso: String =
        "strace -f -o /dev/null -e trace=setpgid -e inject=setpgid:delay_enter=500ms proviso"

    @Test func commandStaysLockedAndSupervisedIfSubreaperIsKilledAtStart() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "touch ok; echo '(sleep 1001 &); kill -KILL $PPID; echo started; exec sleep 1002' >work")
            let run = try Shell("exec \(delayedProviso) run --lock k --while path:ok -- sh work")
            try await run.wait(for: "started")
            try await expectScript("sleep 1; proviso check --lock k", exitCode: 1)
            try await runScriptOrThrow("rm ok")
            try await run.expectExit(code: 76)
            try await expectScript("pgrep -x sleep", exitCode: 1)
        }
    }

    @Test func exitStatusIsReportedIfSubreaperIsKilledAtStart() async throws {
        try await withTestContainer {
            try await expectScript(
                "\(delayedProviso) run --lock k -- sh -c 'kill -KILL $PPID; exit 7'", exitCode: 7)
        }
    }

    @Test func timeLimitAppliesIfSubreaperIsStoppedAtStart() async throws {
        try await withTestContainer {
            try await expectScript(
                "\(delayedProviso) run --time-limit 100ms -- sh -c 'kill -STOP $PPID; exec sleep 1000'",
                exitCode: 124)
        }
    }
}
