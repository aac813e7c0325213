import TestSupport
import Testing

/// Prompts, notifications and conditions of root, which refer to the active seat user.
@Suite(.requiresContainer)
struct SeatUserTests {
    let asRoot: String = "sudo systemd-run --quiet --pipe --wait --collect /run/test/bin/proviso"
    /// Starts a greeter session, which becomes the active session of seat0.
    let greeter: String = "exec run-in-session otheruser greeter sh -c 'echo in; exec sleep 1000'"

    @Test func timerPromptsSeatUserAndRunsOnlyAfterConfirmation() async throws {
        try await withTestContainer(.dunst) {
            try await addSystemTasks(
                "a --every 1s --description Nightly --if confirm:Go? --with later=1s -- touch /secret")
            try await expectScript(
                "wait-until check-notification-count -gt 0; pid=$(pgrep -f 'exe desktop-helpe[r]'); sudo cat /proc/$pid/environ; ps -o user= $pid",
                outputContains: "tester")
            #expect(
                try await runScriptOrThrow("sudo cat /proc/$(pgrep -f 'exe desktop-helpe[r]')/environ") == "")
            try await runScriptOrThrow(
                scriptFile("decline-then-defer-prompt")
            )
            try await expectScript("test -e /secret", exitCode: 1)
            try await expectScript(
                scriptFile("confirm-prompt"),
                outputContains: "Nightly", "Asked by root (a)")
            try await expectScript("grep secret notifications.json", exitCode: 1)
        }
    }

    @Test func rootRunPromptsSeatUserWithoutCommandLine() async throws {
        try await withTestContainer(.dunst) {
            let run = "run --if confirm:Go? --notify failure --keep-output -- sh -c 'echo secret; exit 3'"
            try await expectScript("invoke-notification-action Yes & \(asRoot) \(run)", exitCode: 3)
            try await expectScript(
                "dunstctl close-all; invoke-notification-action Yes & run-as-user root proviso \(run)",
                exitCode: 3)
            try await expectScript(
                "read_notifications | tee notifications.json; expect-status 1 grep secret notifications.json",
                outputContains: "A command of root's failed")
            try await expectScript(
                "(wait-until check-notification-count -gt 0; dunstctl close) & \(asRoot) \(run)", exitCode: 77
            )
        }
    }

    @Test func stoppedProxyTimesOutAndKilledProxyIsError() async throws {
        try await withTestContainer(.dunst) {
            for (signal, status) in [("STOP", 75), ("KILL", 125)] as [(String, Int32)] {
                let run = try Shell(
                    "exec \(asRoot) run --if confirm:Go? --with timeout=\(status == 75 ? "5s" : "1h") -- true"
                )
                try await runScriptOrThrow(
                    "wait_for_match Go proviso answer; pkill -\(signal) -f 'exe desktop-helpe[r]'")
                try await run.expectExit(code: status)
                try await expectScript("pgrep -f 'exe desktop-helpe[r]'", exitCode: 1)
            }
        }
    }

    @Test func greeterIsNotSeatUserAndSessionSwitchCancelsPrompt() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                "\(asRoot) check --if idle --or screen-locked", exitCode: 255, outputContains: "never told",
                "not locked")
            let run = try Shell("exec \(asRoot) run --wait forever --if confirm:Go? -- echo RAN")
            try await runScriptOrThrow("wait-until check-notification-count -gt 0")
            let greeterSession = try Shell(greeter)
            try await run.wait(for: "no user is at the active seat")
            try await runScriptOrThrow("wait-until check-notification-count -eq 0")
            try await expectScript("\(asRoot) check --if idle:1h --if screen-locked")
            try await expectScript(
                "\(asRoot) run --if confirm:Go? -- true", exitCode: 75,
                outputContains: "no user is at the active seat")
            try await runScriptOrThrow(
                "sudo loginctl activate $XDG_SESSION_ID; invoke-notification-action Yes")
            try await run.expectExit(outputContains: ["RAN"])
            withExtendedLifetime(greeterSession) {}
        }
    }

    @Test func notificationIsSpooledUntilSeatUserReturns() async throws {
        try await withTestContainer(.dunst) {
            try await addSystemTasks("a --every daily -- sh -c 'echo secret; exit 3'")
            let greeterSession = try Shell(greeter)
            try await greeterSession.wait(for: "in")
            try await expectScript("sudo proviso start a", exitCode: 3)
            try await expectScript(
                "check-notification-count -eq 0; sudo loginctl activate $XDG_SESSION_ID; wait-until check-notification-count -gt 0"
            )
            try await expectScript(
                "read_notifications | tee notifications.json; expect-status 1 grep secret notifications.json",
                outputContains: "a failed",
                "sudo proviso log --system a"
            )
        }
    }
}
