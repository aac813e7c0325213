import Glibc
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

/// Signals and job control act on a supervised command as they would without Proviso.
@Suite(.requiresContainer)
struct SignalTests {

    private func startInteractiveShell() async throws -> Shell {
        let session = try Shell("PS1='READY> ' exec run-in-pty bash --norc -i")
        try await session.wait(for: "READY> ")
        return session
    }

    @Test(arguments: [
        "kill $pid", "kill -- -$pid", "pkill proviso", "sudo kill $(sudo pidof proviso)",
        "kill $(pidof proviso)",
        "pkill -f '^proviso run'",
    ])
    func signalIsDeliveredOnceForEverySender(sender: String) async throws {
        try await withTestContainer(.none, sender) {
            try await runScriptOrThrow(
                "install $PROVISO_PROJECT/Tests/Fixtures/count_sigterms.py counter; touch ok")
            try await expectScript(
                scriptFile("signal-is-delivered-once-for-every-sender", sender))
        }
    }

    @Test func signalToEnclosingUnitOrRunIsDeliveredOnce() async throws {
        try await withTestContainer {
            let innerRun = "/run/test/bin/proviso run --lock a -- ./counter"
            try await runScriptOrThrow(
                "install $PROVISO_PROJECT/Tests/Fixtures/count_sigterms.py counter; touch ok")
            try await expectScript(
                "systemd-run --user -q -u job -d sh -c 'trap : TERM; \(innerRun); true'; wait_for_signal_counter; systemctl --user stop job; expect_one_sigterm"
            )
            try await expectScript(
                scriptFile("signal-to-enclosing-unit-or-run-is-delivered-once")
            )
        }
    }

    @Test func groupSignalIsNotForwardedOutsideWork() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("group-signal-is-not-forwarded-outside-work"), outputContains: "20\n")
        }
    }

    @Test func commandStoppingItsProcessGroupReturnsControlToShell() async throws {
        try await withTestContainer {
            let session = try await startInteractiveShell()
            try session.writeInput("proviso run --lock a -- sh -c 'kill -STOP 0; echo $((6 * 7))'\n")
            try await session.wait(for: "Stopped")
            try session.writeInput("fg\n")
            try await session.wait(for: "42")
        }
    }

    @Test func orphanedJobExitsOnTerminalRead() async throws {
        try await withTestContainer {
            let session = try await startInteractiveShell()
            try session.writeInput(
                "bash --norc -i\nproviso run --lock a -- sh -c 'touch started; wait-until test -e go; head -1' & exit\n"
            )
            try await expectScript(
                "wait-until test -e started; wait-until sh -c 'test $(pgrep -c -f \"^bash --norc\") = 1'; touch go; proviso check --lock a --wait 1m"
            )
            withExtendedLifetime(session) {}
        }
    }

    @Test(arguments: ["control-group", "mixed"], [false, true])
    func stoppingUnitSignalsCommandOnceEvenIfPaused(mode: String, isPaused: Bool) async throws {
        try await withTestContainer(.none, mode, isPaused) {
            try await runScriptOrThrow(
                "install $PROVISO_PROJECT/Tests/Fixtures/count_sigterms.py counter; touch ok")
            try await expectScript(
                scriptFile("stopping-unit-signals-command-once-even-if-paused", mode, String(isPaused)))
        }
    }

    @Test func pausedUnitIgnoringSIGTERMExitsWithinGracePeriod() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("paused-unit-ignoring-sigterm-exits-within-grace-period"))
        }
    }

    @Test func nonTerminatingSignalsAreForwarded() async throws {
        try await withTestContainer {
            let script =
                "for s in HUP USR1 WINCH; do trap \"echo got-$s\" $s; done; trap \"exit 3\" TERM; echo started; while :; do sleep 1000 & wait; done"
            let run = try Shell("exec proviso run --lock a -- sh -c '\(script)'")
            try await run.wait(for: "started")
            for (signal, name) in [(SIGHUP, "HUP"), (SIGUSR1, "USR1"), (SIGWINCH, "WINCH")] {
                run.send(signal)
                try await run.wait(for: "got-\(name)")
            }
            run.send(SIGTERM)
            #expect(
                try await run.waitForExit().description
                    == "exited with status 3\nstarted\ngot-HUP\ngot-USR1\ngot-WINCH\n")
        }
    }

    @Test(arguments: ["", " | cat"])
    func inputCtrlZAndCtrlCWorkInInteractiveShell(pipe: String) async throws {
        try await withTestContainer(.none, pipe) {
            let session = try await startInteractiveShell()
            try session.writeInput(
                "set -o pipefail; proviso run --while path:/ -- sh -c 'sleep 1001 & sed -u s/^/got-/'\(pipe)\none\n"
            )
            try await session.wait(for: "got-one")
            try session.writeInput("\u{1A}")
            try await session.wait(for: "Stopped")
            try await runScriptOrThrow("wait-until pgrep -r T -f '^sleep 1001'")
            try session.writeInput("fg\ntwo\n")
            try await session.wait(for: "got-two")
            try session.writeInput("\u{3}")
            try await session.wait(for: "READY> ", count: 3)
            try session.writeInput("exit $?\n")
            try await session.expectExit(code: 130)
            try await runScriptOrThrow("wait_for_sleep_count 0")
        }
    }

    @Test(arguments: ["%s", "%s & sleep 1; fg"])
    func commandInNewProcessGroupCanReadTerminal(template: String) async throws {
        try await withTestContainer(.none, template) {
            let session = try await startInteractiveShell()
            try session.writeInput(
                template.replacing(
                    "%s", with: "proviso run --lock a -- timeout 1h sh -c 'sleep 2; sed s/^/got-/\\;q'")
                    + "\none\n")
            try await session.wait(for: "got-one")
            try await session.wait(for: "READY> ", count: 2)
            try session.writeInput("proviso run --lock a -- timeout 1h sleep 1001\n")
            try await runScriptOrThrow("wait_for_sleep_count 1")
            try session.writeInput("\u{3}")
            try await runScriptOrThrow("wait_for_sleep_count 0")
            withExtendedLifetime(session) {}
        }
    }

    @Test func selfSuspendedCommandReturnsControlToShellAndReceivesJobSignals() async throws {
        try await withTestContainer {
            let session = try await startInteractiveShell()
            try session.writeInput(
                "proviso run --while path:/ -- sh -c 'setsid sleep 1002 & sleep 0.5; kill -TSTP $$; wait'\n")
            try await session.wait(for: "Stopped")
            try await runScriptOrThrow("wait-until pgrep -r T -f '^sleep 1002'")
            try session.writeInput("bg\n")
            try await runScriptOrThrow("wait-until pgrep -r S -f '^sleep 1002'")
            try session.writeInput("proviso run --lock a -- sleep 1001 &\n")
            try await runScriptOrThrow("wait_for_sleep_count 2")
            try session.writeInput("kill %1; kill -9 %2\n")
            try await runScriptOrThrow("wait_for_sleep_count 0")
            withExtendedLifetime(session) {}
        }
    }

    @Test func ctrlCTerminatesPausedWorkAndCtrlSDoesNotBlockSupervision() async throws {
        try await withTestContainer {
            let session = try await startInteractiveShell()
            try session.writeInput(
                "touch ok; proviso run --name job --while path:ok --on-loss pause -- sleep 1001\n")
            try await runScriptOrThrow("wait_for_sleep_count 1")
            try session.writeInput("\u{13}")
            try await runScriptOrThrow(
                scriptFile("pause-resume-and-pause")
            )
            try session.writeInput("\u{11}")
            try await session.wait(for: "paused:", count: 2)
            try session.writeInput("\u{3}")
            try await session.wait(for: "READY> ", count: 2)
            try session.writeInput("exit $?\n")
            try await session.expectExit(code: 130)
        }
    }

    @Test func documentedNotifyUnitBecomesReady() async throws {
        try await withTestContainer {
            let unit = try #require(
                try codeBlocks("ini", in: "docs/recipes.md").first { $0.contains("Type=notify") })
            try await runScriptOrThrow(
                scriptFile("install-notify-unit", unit))
            try await expectScript(
                "systemctl --user start sync; wait-until pgrep -x sleep; proviso check --lock sync",
                exitCode: 1,
                outputContains: "held by sleep")
            try await expectScript(
                "ps -o comm= -u tester | grep -e ^proviso -e ^Proviso- -e ^exe | sort -f | xargs",
                outputContains: "proviso Proviso-keeper Proviso-witness\n")
        }
    }
}
