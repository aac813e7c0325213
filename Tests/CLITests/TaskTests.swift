import TestSupport
import Testing

/// Tasks and stored output, without systemd or a desktop.
@Suite(.timeLimit(.minutes(5)))
struct TaskTests {

    @Test func taskUsesStoredDirectoryEnvironmentAndArguments() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("task-uses-stored-directory-environment-and-arguments"),
                outputContains: String(repeating: "[x y][][work][$HOME][it's][100%][a\n#b][]", count: 2)
                    + "600")
        }
    }

    @Test func invalidTaskIsRejectedAtAddOrEditWithoutDataLoss() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                "disable_session_bus; proviso task add a --if ac-powr -- true", exitCode: 125,
                outputContains: "did you mean 'ac-power'")
            try await environment.expectScript(
                "disable_session_bus; proviso task add a --env-file none -- true", exitCode: 125,
                outputContains: "No such file")
            try await environment.expectScript(
                "disable_session_bus; proviso task add a --every 15m -- true", exitCode: 125,
                outputContains: "crontab: */15 * * * * /",
                "proviso start a")
            try await environment.expectScript(
                "disable_session_bus; proviso task add a -- true; proviso task add A -- false", exitCode: 125,
                outputContains: "already")
            try await environment.expectScript(
                "disable_session_bus; EDITOR='sed -i \"1i if nope\"' proviso task edit a", exitCode: 125,
                outputContains: "a.edit, line 1",
                "unchanged")
            try await environment.expectScript(
                "disable_session_bus; EDITOR='sed -i s/nope/path:no/' proviso task edit a; proviso task show a",
                outputContains: "unmet     path:no")
        }
    }

    @Test func taskHasOneActiveRunAndBrokenTaskIsIsolated() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("task-has-one-active-run-and-broken-task-is-isolated"),
                outputContains: "in progress already (pid", "[75]", "bad broken never",
                "line 1: unknown key", "s ago succeeded", "\nbad\n1\n")
        }
    }

    @Test func allOutputIsForwardedAndTailIsStored() async throws {
        try await CLITestEnvironment.withInstance { environment in
            let run = "proviso run --name a --keep-output --"
            try await environment.expectScript(
                "\(run) seq 500000 | cmp - <(seq 500000); proviso log a --output | cmp - <(seq 500000 | tail -c 65536)"
            )
            try await environment.expectScript(
                "\(run) sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1 | xargs; expect-status 141 \(run) yes | head -n 1",
                outputContains: "1 2 3\ny\n")
            try await environment.expectScript(
                "\(run) sh -c 'setsid sh -c \"wait-until test -e go; seq 100000\" &' >out; touch go; wait-until grep -x 100000 out"
            )
        }
    }

    @Test func triggerThatNeverFiresBecomesStale() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("trigger-that-never-fires-becomes-stale")
            )
        }
    }

    @Test func notificationFallsBackToStandardError() async throws {
        try await CLITestEnvironment.withInstance { environment in
            let run = "proviso run --name a --notify failure"
            try await environment.expectScript(
                "disable_session_bus; \(run) -- false", exitCode: 1,
                outputContains: "a failed; cannot show a desktop notification")
            try await environment.expectScript(
                "disable_session_bus; \(run) --if 'command:exit 2' -- true", exitCode: 125,
                outputContains: "a failed;")
            try await environment.expectScript(
                "disable_session_bus; expect-status 75 \(run) --if path:no -- true 2>&1 | expect-status 1 grep failed"
            )
            try await environment.expectScript(
                scriptFile("waiting-run-becomes-stale")
            )
            try await environment.expectScript(
                "disable_session_bus; expect-status 1 proviso run --name b --stale 100ms -- false 2>&1 | expect-status 1 grep 'no success'"
            )
        }
    }

    @Test func taskEnvironmentDoesNotRelocateRecords() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("task-environment-does-not-relocate-records"), outputContains: "/else\n",
                "succeeded")
        }
    }

    @Test func outdatedEditNeverReplacesNewerFile() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("outdated-edit-never-replaces-newer-file"), outputContains: "unfinished edit",
                "junk\nnew\n")
        }
    }

    @Test func invalidTaskIsErrorRegardlessOfBlockedStatus() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                "disable_session_bus; proviso task add a --blocked-status 0 --if nope -- true", exitCode: 125)
            try await environment.expectScript(
                "disable_session_bus; proviso task add a -- true; echo 'if ac-powr' >>.config/proviso/tasks/a.task; proviso task list | tr -s ' '",
                outputContains: "a broken", "did you mean 'ac-power'")
        }
    }

    @Test func missingProgramIsRejectedAtAdd() async throws {
        try await CLITestEnvironment.withInstance { environment in
            for command in ["rsnyc -a", "'echo a | gzip >/tmp/x'"] {
                try await environment.expectScript(
                    "disable_session_bus; proviso task add a -- \(command)", exitCode: 125,
                    outputContains: "there is no program", "sh -c")
            }
        }
    }

    @Test func manualEditErrorReportsLineAndPreservesHistory() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("manual-edit-error-reports-line-and-preserves-history"),
                outputContains: "line 4: the condition \"ac-power\" starts with a quote", "s ago blocked",
                "unknown key 'junk'")
        }
    }
}
