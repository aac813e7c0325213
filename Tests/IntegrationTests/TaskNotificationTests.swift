import Glibc
import TestSupport
import Testing

/// The failure and stale notifications of tasks, on a real notification daemon.
@Suite(.requiresContainer)
struct TaskNotificationTests {

    @Test func taskHasOneNotificationThatSuccessCloses() async throws {
        try await withTestContainer(.dunst) {
            try await runScriptOrThrow(
                scriptFile("task-has-one-notification-that-success-closes"))
        }
    }

    @Test(arguments: ["--every daily", ""])
    func retryActionRunsTask(schedule: String) async throws {
        try await withTestContainer(.dunst, schedule) {
            try await runScriptOrThrow(
                scriptFile("retry-action-runs-task", schedule))
        }
    }

    @Test func blockedRetryIsReported() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                scriptFile("blocked-retry-is-reported"), outputContains: "command:test -e ok")
        }
    }

    @Test func retryOfSystemTaskIsAttributedToUser() async throws {
        try await withTestContainer(.dunst) {
            try await addSystemTasks("a --every daily --allow active -- test -e /run/repaired")
            try await expectScript(
                scriptFile("retry-of-system-task-is-attributed-to-user"), outputContains: "tester")
        }
    }

    @Test func killWithoutRetryIsReported() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                scriptFile("kill-without-retry-is-reported"), outputContains: "interrupted")
        }
    }

    @Test func notificationMasksSecretsAndShowsOutputCommand() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                scriptFile("notification-masks-secrets-and-shows-output-command"), outputContains: "+ false",
                "proviso log a --output")
        }
    }

    @Test func stalenessIsDetectedBetweenRuns() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                """
                proviso task add a --every weekly --stale 3s -- true; proviso start a
                wait-until check-notification-count -eq 1; read_notifications
                """, outputContains: "has had no success")
        }
    }

    @Test func terminalInterruptPostsNoNotification() async throws {
        try await withTestContainer {
            try await runScriptOrThrow("proviso task add a -- sh -c 'echo started; exec sleep 1000'")
            let run = try Shell("exec proviso start a")
            try await run.wait(for: "started")
            run.send(SIGINT)
            _ = try await run.waitForExit()
            try await runScriptOrThrow(
                "proviso log a | grep -w a; find .local/state/proviso -path '*/notices/*' | expect-status 1 grep ."
            )
        }
    }
}
