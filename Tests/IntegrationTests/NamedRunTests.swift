import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

@Suite(.requiresContainer)
struct NamedRunTests {
    let sleepCommand: String = "sh -c 'echo started; exec sleep 1000'"

    @Test func statusShowsEachRunStateAndCancelTerminatesRun() async throws {
        try await withTestContainer(.dunst) {
            let runs = try [
                "--name waiter --wait forever --if path:/no -- true",
                "--name prompter --if confirm:Go? -- true", "--name busy -- \(sleepCommand)",
            ].map { try Shell("exec proviso run \($0)") }
            try await runs[0].wait(for: "waiting")
            try await runs[2].wait(for: "started")
            try await runScriptOrThrow("wait-until check-notification-count -eq 1")
            try await expectScript(
                "proviso status | tr -s ' '", outputContains: "waiter waiting",
                "path:/no: it does not exist",
                "prompter asking", "confirm:Go?", "busy running")
            try await expectScript("proviso status --json", outputContains: #""state":"asking""#)
            try await expectScript("proviso cancel bussy", exitCode: 1, outputContains: "did you mean 'busy'")
            try await expectScript(
                "proviso cancel waiter; proviso cancel Prompter; proviso cancel busy; proviso status",
                outputContains: "No named run")
            for run in runs { try await run.expectExit(code: 143, outputContains: ["cancelled"]) }
            try await expectScript(
                "wait-until check-notification-count -eq 0; expect-status 1 pgrep -f '^sleep 1000'; proviso log | grep -c cancelled",
                outputContains: "3")
        }
    }

    @Test func logDistinguishesUnknownFromUnmetAndOmitsCommandLine() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("record-one-run-per-state"))
            try await expectScript(
                "proviso log job | tr -s ' '", outputContains: "blocked (unknown) 125", "blocked (unmet) 75",
                "failed 1", "failed 127", "succeeded 0", "satisfied path:/")
            try await expectScript("proviso log --json --limit 1", outputContains: #""state":"succeeded""#)
            try await expectScript(
                "expect-status 1 grep -r secret .local/state; find .local/state/proviso -perm /077 | expect-status 1 grep ."
            )
        }
    }

    @Test func deadRunIsInterruptedAndReusedPIDIsNotSignalled() async throws {
        try await withTestContainer {
            let run = try Shell("exec proviso run --name job --wait forever --if path:/no -- true")
            try await run.wait(for: "waiting")
            run.send(SIGKILL)
            try await run.waitForExit()
            // Simulates pid reuse: the record gets the pid of a live process with another start time.
            let unrelatedProcess = try Shell("exec sleep 1000")
            try await runScriptOrThrow(
                "cd .local/state/proviso/runs/active/job; for f in *; do mv $f $(echo $f | sed -E 's/-[0-9]+-[0-9]+-/-\(unrelatedProcess.pid)-1-/'); done"
            )
            try await expectScript(
                "proviso status; proviso log; proviso cancel job", exitCode: 1,
                outputContains: "No named run", "interrupted")
            try await expectScript(
                "proviso run --name job -- true; proviso log job; kill -0 \(unrelatedProcess.pid)",
                outputContains: "interrupted")
            withExtendedLifetime(unrelatedProcess) {}
        }
    }

    @Test func afterAndOverdueTrackRunRecords() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "configure-network managed 1; configure-network metered 1 yes; wait-until proviso check --if metered"
            )
            let backup = "proviso run --name backup --unless metered --or overdue:7d -- true"
            try await expectScript(
                "proviso check --if after:backup", exitCode: 1, outputContains: "never run")
            try await expectWaitThenRun("--if after:backup", reason: "never run", until: backup)
            try await expectScript(backup, exitCode: 75, outputContains: "succeeded within the last 7d")
            try await expectScript(
                "proviso check --if after:backup", exitCode: 1, outputContains: "'blocked'")
            try await expectScript(
                "proviso run --name backup -- proviso check --if after:backup", exitCode: 1,
                outputContains: "in progress")
            try await expectScript(
                "proviso run --name tick -- true; proviso run --name tick --if overdue:2s --wait forever -- true"
            )
            try await expectScript(
                "XDG_STATE_HOME=/root proviso check --unless after:backup", exitCode: 255,
                outputContains: "Permission denied")
        }
    }

    @Test func rootNeverWritesToHomeInheritedThroughSudo() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("root-never-writes-to-home-inherited-through-sudo"), outputContains: "2\n0\n")
        }
    }

    @Test func fullDiskPreservesEarlierRecordsAndFinalState() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "mkdir small; run-as-user root mount -t tmpfs -o size=64k,uid=4242 test small")
            let setStateDirectory = "export XDG_STATE_HOME=~/small;"
            try await expectScript(
                "\(setStateDirectory) proviso run --name a -- true; proviso run --name a -- sh -c '! cat /dev/zero >small/fill'",
                outputContains: "cannot record", "No space")
            try await expectScript(
                "\(setStateDirectory) proviso run --name a -- true", exitCode: 125, outputContains: "No space"
            )
            try await expectScript(
                "\(setStateDirectory) proviso log a | grep -c succeeded", outputContains: "2")
        }
    }

    @Test func nextLockHolderObservesPreviousSuccess() async throws {
        try await withTestContainer {
            let run = "proviso run --name b --lock b --wait 2s --if overdue:1d -- sh -c 'echo ran; sleep 0.2'"
            try await expectScript(
                "for i in 1 2 3 4 5; do \(run) & sleep 0.03; done 2>/dev/null | grep -c ran | grep -x 1")
            try await expectScript(
                scriptFile("usage-errors-are-logged-as-unknown")
            )
        }
    }
}
