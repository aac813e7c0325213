import Proviso
import TestSupport
import Testing

@Suite(.requiresContainer)
struct ConfirmationTests {
    let run: String = "proviso run --if 'confirm:Back up now?'"

    @Test func commandRunsAfterPolkitAuthorizationAndConfirmation() async throws {
        try await withTestContainer(.dunst) {
            try await runScriptOrThrow(
                "mkdir Documents; touch Documents/a; invoke-notification-action Yes &>/dev/null &")
            let result = try await runScript(
                "fake-polkit-agent approve \(run) --if polkit:org.example.test.auth -- tar czf docs.tgz Documents"
            )
            #expect(
                result.description == "exited with status 0\nproviso: asking on the desktop: Back up now?\n")
            try await expectScript(
                "tar tf docs.tgz; check-notification-count -eq 0", outputContains: "Documents/a")
        }
    }

    @Test(arguments: [("1/2", 0), ("2/2", 77)])
    func buttonClickRunsCommandOnlyForYes(button: String, code: Int32) async throws {
        try await withTestContainer(.xfce, button) {
            try await expectScript(
                "invoke-notification-action \(button) & \(run) -- touch ran", exitCode: code,
                outputContains: code == 0 ? "" : "the answer was 'No'")
            try await expectScript("test -e ran", exitCode: code == 0 ? 0 : 1)
        }
    }

    @Test func onlyYesResponseSatisfiesCondition() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                "invoke-notification-action Keep & \(run) --with yes=Delete --with no=Keep -- touch ran",
                exitCode: 77, outputContains: "'Keep'")
            try await expectScript(
                "(wait-until check-notification-count -eq 1; dunstctl close) & \(run) -- touch ran",
                exitCode: 77, outputContains: "dismissed")
            try await expectScript(
                "\(run) --with timeout=1s --wait forever -- touch ran", exitCode: 75,
                outputContains: "no answer within 1s")
            try await expectScript(
                "proviso run --unless confirm:x -- touch ran", exitCode: 125, outputContains: "never prompts")
            try await expectScript(
                "\(run) --if polkit:org.example.test.no -- touch ran", exitCode: 77, outputContains: "forbids"
            )
            try await expectScript(
                "\(run) --with yes=OK --with no=ok -- touch ran", exitCode: 125,
                outputContains: "distinct, non-empty labels")
            try await expectScript("wait-until check-notification-count -eq 0; test ! -e ran")
        }
    }

    @Test func identicalPromptsAreResolvedIndependently() async throws {
        try await withTestContainer(.dunst) {
            let runs = [try Shell("exec \(run) -- true"), try Shell("exec \(run) -- true")]
            try await runScriptOrThrow(
                "wait-until check-notification-count -eq 2; dunstctl close; wait-until check-notification-count -eq 1; invoke-notification-action Yes"
            )
            #expect(try await Set([runs[0].waitForExit().code, runs[1].waitForExit().code]) == [0, 77])
        }
    }

    @Test func defaultBodyShowsEscapedCommandLine() async throws {
        try await withTestContainer(.dunst) {
            let monitor = try Shell("exec dbus-monitor member=Notify")
            try await monitor.wait(for: "NameLost")
            try await expectScript(
                "invoke-notification-action Yes & \(run) -- true $'a\\nb\\e' '<b>' $'\\xff'")
            try await monitor.wait(for: "true 'a\\nb\\u{1b}' '&lt;b&gt;' '\u{FFFD}'")
            try await expectScript(
                "proviso run --if $'confirm:\\xff' -- true", exitCode: 125, outputContains: "not valid UTF-8")
        }
    }

    @Test func laterResponseReleasesLockAndPromptsAgain() async throws {
        try await withTestContainer(.dunst) {
            let promptingRun = try Shell("exec \(run) --with later=2s --lock backup -- echo RAN")
            try await expectScript(
                "wait-until check-notification-count -eq 1; proviso check --lock backup", exitCode: 1,
                outputContains: "held by proviso")
            try await runScriptOrThrow("invoke-notification-action Later")
            try await promptingRun.wait(for: "postponed for 2s")
            try await runScriptOrThrow(
                "proviso check --lock backup --wait 60s; invoke-notification-action Yes")
            try await promptingRun.expectExit(outputContains: ["RAN"])
        }
    }

    @Test func findsSessionBusWithEmptyEnvironmentAndReportsUserMismatch() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                "invoke-notification-action Yes & env -i /run/test/bin/\(run) -- /bin/echo RAN",
                outputContains: "RAN")
            try await expectScript(
                "run-as-user otheruser \(run) -- true", exitCode: 125, outputContains: "belongs to user 4242",
                "runs as user 4243")
            try await expectScript(
                "run-as-user otheruser env -i SUDO_UID=4242 DISPLAY=:0 /run/test/bin/\(run) -- true",
                exitCode: 125,
                outputContains: "belongs to user 4242")
            try await expectScript(
                "run-as-user otheruser env -i /run/test/bin/\(run) -- true", exitCode: 125,
                outputContains: "has no session bus")
            try await expectScript("pgrep dbus-daemon", exitCode: 1)
        }
    }

    @Test(arguments: [("Y", 0), ("maybe\nyes", 0), ("no", 77), ("", 77), ("\u{4}", 77)])
    func terminalFallbackDoesNotConsumeStandardInput(response: String, code: Int32)
        async throws
    {
        try await withTestContainer(.none, response) {
            let session = try Shell("exec run-in-pty sh -c \"echo data | \(run) -- sed s/^/got-/\"")
            for (index, line) in response.split(separator: "\n", omittingEmptySubsequences: false)
                .enumerated()
            {
                try await session.wait(for: "[Yes/No] ", count: index + 1)
                try session.writeInput(line + "\n")
            }
            try await session.expectExit(code: code, outputContains: code == 0 ? ["got-data"] : [])
            try await expectScript("\(run) -- true", exitCode: 125, outputContains: "no terminal")
        }
    }

    @Test func inputTypedBeforePromptIsDiscarded() async throws {
        try await withTestContainer {
            let session = try Shell(
                "exec run-in-pty sh -c \"echo ready; wait-until test -e go; \(run) -- true\"")
            try await session.wait(for: "ready")
            try session.writeInput("yes\n")
            try await session.wait(for: "yes")
            try await runScriptOrThrow("touch go")
            try await session.wait(for: "[Yes/No] ")
            try session.writeInput("no\n")
            try await session.expectExit(code: 77)
        }
    }

    @Test func firstResponseClosesOtherPrompt() async throws {
        try await withTestContainer(.dunst) {
            let terminalSession = try Shell("exec run-in-pty \(run) -- echo RAN")
            try await terminalSession.wait(for: "[Yes/No] ")
            try await runScriptOrThrow("wait-until check-notification-count -eq 1")
            try terminalSession.writeInput("no\n")
            try await terminalSession.expectExit(code: 77)
            try await runScriptOrThrow("wait-until check-notification-count -eq 0")

            let desktopSession = try Shell(
                "exec run-in-pty \(run) -- sh -c 'echo $((6 * 7)); read -r line; echo \"got [$line]\"'")
            try await desktopSession.wait(for: "[Yes/No] ")
            try desktopSession.writeInput("half")
            try await desktopSession.wait(for: "half")
            try await runScriptOrThrow("invoke-notification-action Yes")
            try await desktopSession.wait(for: "42\r\n")
            try desktopSession.writeInput("input\n")
            try await desktopSession.expectExit(outputContains: [
                "answered on the desktop: Yes", "got [input]",
            ])
        }
    }

    @Test func dismissedNotificationLeavesTerminalPromptOpen() async throws {
        try await withTestContainer(.dunst) {
            let session = try Shell("exec run-in-pty \(run) -- true")
            try await session.wait(for: "[Yes/No] ")
            try await runScriptOrThrow(
                "wait-until check-notification-count -eq 1; dunstctl close; wait_for_match ^No proviso answer"
            )
            try session.writeInput("yes\n")
            try await session.expectExit()
        }
    }

    @Test(arguments: ["%s | cat", "stty raw; %s", "set -m; %s & wait"])
    func terminalInUseIsNotPrompted(template: String) async throws {
        try await withTestContainer(.dunst, template) {
            let result = try await runScript(
                "invoke-notification-action Yes & run-in-pty bash -c \"\(template.replacing("%s", with: "\(run) -- echo RAN"))\""
            )
            #expect(
                result.output.contains("asking on the desktop") && result.output.contains("RAN"), "\(result)")
            #expect(!result.output.contains("[Yes/No]"))
        }
    }

    @Test(arguments: ["", "env -u SSH_CONNECTION -u SSH_TTY"])
    func sshSessionPromptsOnlyOnTerminal(prefix: String) async throws {
        try await withTestContainer(.dunst, prefix) {
            try await runScriptOrThrow("start_ssh_server")
            let session = try Shell("exec run-over-ssh tester \"\(prefix) \(run) -- echo RAN | cat\"")
            try await session.wait(for: "[Yes/No] ")
            try session.writeInput("y\n")
            try await session.expectExit(outputContains: ["Asked by bash in ~", "\r\nRAN"])
            try await expectScript("check-notification-count -eq 0; dunstctl count history | grep -x 0")
        }
    }

    @Test func hungDaemonActivationDoesNotBlockTerminalPrompt() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "install_activation_file org.freedesktop.Notifications '/bin/sleep 1000'")
            let session = try Shell("exec run-in-pty sh -c \"\(run) -- echo RAN | cat\"")
            try await session.wait(for: "[Yes/No] ")
            try session.writeInput("y\n")
            try await session.expectExit(outputContains: ["\r\nRAN"])
            try await expectScript(
                "\(run) -- true", exitCode: 125, outputContains: "is not running", "no terminal")
        }
    }

    @Test func answerCommandResolvesPromptWithoutButtons() async throws {
        try await withTestContainer(.stockDunst) {
            let monitor = try Shell("exec dbus-monitor member=Notify")
            try await monitor.wait(for: "NameLost")
            let first = try Shell("exec \(run) -- echo RAN")
            try await monitor.wait(for: " Yes/No")
            let command = try #require(monitor.combinedOutput.firstMatch(of: /proviso answer \d+/)).output
            let second = try Shell("exec proviso run --if confirm:Other? -- true")
            try await expectScript(
                "wait-until check-notification-count -eq 2; proviso answer; proviso answer yes",
                exitCode: 125, outputContains: "Other?",
                "several")
            try await expectScript("\(command) maybe", exitCode: 125, outputContains: "give Yes or No")
            try await runScriptOrThrow("\(command) yes")
            try await first.expectExit(outputContains: ["RAN"])
            try await expectScript("\(command) yes", exitCode: 1, outputContains: "no question")
            try await runScriptOrThrow("proviso answer N")
            try await second.expectExit(code: 77)
            try await expectScript("check-notification-count -eq 0")
        }
    }

    @Test func promptShowsCallerAndDirectoryAndMarksTruncation() async throws {
        try await withTestContainer(.dunst) {
            let monitor = try Shell("exec dbus-monitor member=Notify")
            try await monitor.wait(for: "NameLost")
            try await runScriptOrThrow(
                "mkdir work; printf '#!/bin/sh\\n\"$@\"\\n' >nightly; chmod +x nightly")
            try await expectScript(
                "invoke-notification-action Yes & cd work; ../nightly \(run) -- true first $(seq 1000) last")
            try await monitor.wait(for: "Asked by nightly in ~/work")
            #expect(monitor.combinedOutput.contains(/true first 1 2 .* \[…cut…\] .* 1000 last/))
            try await expectScript(
                "invoke-notification-action Yes & systemd-run --user -qG --wait -u backup /run/test/bin/\(run) -- true"
            )
            try await monitor.wait(for: "Asked by backup.service in ~")
        }
    }

    @Test func notificationsConditionTracksDaemonAndDoNotDisturb() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript("proviso check --if 'notifications:Actions, body'")
            try await expectScript(
                "proviso check --if notifications:action", exitCode: 1,
                outputContains: "did you mean 'actions'")
            try await runScriptOrThrow("dunstctl set-paused true")
            try await expectWaitThenRun(
                "--if notifications", reason: "do-not-disturb", until: "dunstctl set-paused false")
            try await expectScript(
                "control-daemon kill dunst; proviso check --if notifications", exitCode: 255,
                outputContains: "such as dunst")
            try await expectWaitThenRun(
                "--if notifications", reason: "not running", until: "control-daemon start xfce")
            let enableDoNotDisturb =
                "gdbus call --session -d org.xfce.Xfconf -o /org/xfce/Xfconf -m org.xfce.Xfconf.SetProperty xfce4-notifyd /do-not-disturb '<true>'"
            try await expectWaitThenRun(
                "--unless notifications", reason: "shows notifications", until: enableDoNotDisturb)
        }
    }
}
