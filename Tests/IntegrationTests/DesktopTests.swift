import TestSupport
import Testing

/// Real desktops in their stock configuration, driven by mouse and keyboard events.
@Suite(.requiresDesktops)
struct DesktopTests {
    let run: String = "proviso run --if 'confirm:Back up now?'"

    private func makeResponseScript(_ label: String, on desktop: Desktop) -> String {
        [.mako, .stockDunst].contains(desktop)
            ? "wait-until proviso answer \(label)" : "screen-automation click \(label)"
    }

    /// Returns a script that dismisses the notification by clicking its close button or its body.
    private func makeDismissScript(on desktop: Desktop) -> String {
        let coordinates: [Desktop: String] = [.plasma: "1229 437", .swaync: "995 25"]
        return coordinates[desktop].map {
            "wait-until screen-automation find Yes; xdotool mousemove \($0) sleep 0.5 click 1"
        }
            ?? "screen-automation click now?"
    }

    @Test(arguments: [Desktop.gnome, .plasma, .swaync, .mako, .stockDunst])
    func onlyYesResponseRunsCommand(desktop: Desktop) async throws {
        try await withTestContainer(desktop, desktop) {
            let gate = "\(run) --with later=3s -- echo RAN $(seq -f Documents/file%g.txt 40)"
            let promptingRun = try Shell("exec \(gate)")
            try await runScriptOrThrow(
                "wait-until screen-automation find now?; screen-automation save \(desktop.rawValue); \(makeResponseScript("Later", on: desktop))"
            )
            try await promptingRun.wait(for: "asking on the desktop", count: 2)
            try await runScriptOrThrow(makeResponseScript("Yes", on: desktop))
            try await promptingRun.expectExit(outputContains: ["postponed for 3s", "RAN"])
            try await expectScript(
                "\(makeResponseScript("No", on: desktop)) & \(gate)", exitCode: 77,
                outputContains: "the answer was 'No'")
            try await expectScript(
                "(\(makeDismissScript(on: desktop))) & \(gate)", exitCode: 77, outputContains: "dismissed")
        }
    }

    @Test(arguments: [Desktop.gnome, .plasma])
    func firstReadmeExampleRequiresPasswordAndConfirmation(desktop: Desktop) async throws {
        try await withTestContainer(desktop, desktop) {
            let blocks = try codeBlocks("sh", in: "README.md")
            let policy = try #require(blocks.first { $0.hasPrefix("proviso policy") }).split(separator: "\n")
                .prefix(2)
            try await runScriptOrThrow(policy.joined(separator: "\n") + "\nmkdir Documents")
            try await runScriptOrThrow("wait-until pkaction -a org.example.backup")
            try await expectScript(
                "(enter_desktop_password; screen-automation click No) & \(blocks[0])", exitCode: 77,
                outputContains: "'No'")
            try await expectScript(
                "(wait-until screen-automation find Cancel; screen-automation save \(desktop.rawValue)-password; screen-automation click Cancel) & \(blocks[0])",
                exitCode: 77)
            try await expectScript("test -e docs.tgz", exitCode: 1)
            try await expectScript(
                "(enter_desktop_password; wait-until screen-automation find Yes; screen-automation save \(desktop.rawValue)-readme; screen-automation click Yes) & \(blocks[0])"
            )
            try await expectScript("tar tf docs.tgz", outputContains: "Documents")

            try await runScriptOrThrow("start_ssh_server")
            let remote = try Shell("exec run-over-ssh tester \"\(blocks[0].split(separator: "\n")[0])\"")
            try await remote.wait(for: "Password:")
            try await runScriptOrThrow("wait_for_password_prompt")
            try remote.writeInput("test-password\n")
            try await remote.wait(for: "[Yes/No] ")
            try await expectScript("screen-automation find Yes", exitCode: 1)
            try remote.writeInput("yes\n")
            try await remote.expectExit()
        }
    }

    @Test(arguments: [Desktop.gnome, .plasma])
    func secondPasswordDialogIsQueued(desktop: Desktop) async throws {
        try await withTestContainer(desktop, desktop) {
            let gate = "exec proviso run --if polkit:org.example.test.auth -- true"
            let first = try Shell(gate)
            try await runScriptOrThrow("wait-until screen-automation find Cancel")
            let second = try Shell(gate)
            if desktop == .plasma { try await second.wait(for: "another password dialog") }
            for run in [first, second] {
                try await runScriptOrThrow("enter_desktop_password")
                try await run.expectExit()
            }
        }
    }

    @Test func systemTaskRequiresPasswordAndTimerRequiresConfirmationOnGnome() async throws {
        try await withTestContainer(.gnome) {
            try await runScriptOrThrow(
                """
                install_package
                sudo proviso task add --system trim --allow self --if ac-power --description 'Trim <b>all</b> $(disks)' -- touch /trimmed
                """)
            let start = "/usr/bin/proviso start trim"
            try await expectScript(
                "(wait-until screen-automation find Cancel; screen-automation save gnome-system-task; screen-automation click Cancel) & \(start)",
                exitCode: 77)
            try await expectScript("test -e /trimmed", exitCode: 1)
            try await expectScript(
                "(enter_desktop_password) & \(start); stat -c 'by %U' /trimmed", outputContains: "by root")
            try await runScriptOrThrow(
                """
                sudo proviso task add --system upgrade --every 5s --description 'The nightly upgrade' \\
                    --if 'confirm:Upgrade now?' --with later=1h -- touch /upgraded
                wait-until screen-automation find Later; screen-automation save gnome-root-asks
                """)
            try await expectScript("test -e /upgraded", exitCode: 1)
            try await expectScript("screen-automation click Yes; wait-until test -e /upgraded")
        }
    }

    @Test func serviceClientsReceiveSeparateResponsesOnGnome() async throws {
        try await withTestContainer(.gnome) {
            try await runScriptOrThrow(
                scriptFile("service-clients-receive-separate-responses-on-gnome"))
            try await expectScript(
                "cut -c 9-20 answers; proviso answer | wc -l", outputContains: "refused", "satisfied",
                "\n10\n")
        }
    }

    @Test func bannerReappearsAfterScreenUnlockOnGnome() async throws {
        try await withTestContainer(.gnome) {
            let promptingRun = try Shell("exec \(run) -- true")
            try await runScriptOrThrow(
                scriptFile("banner-reappears-after-screen-unlock-on-gnome"))
            try await promptingRun.expectExit()
        }
    }

    @Test func doNotDisturbAndIdleStateAreDetectedOnGnome() async throws {
        try await withTestContainer(.gnome) {
            let setShowBanners = "gsettings set org.gnome.desktop.notifications show-banners"
            try await expectScript("proviso check --if notifications --unless idle --unless screen-locked")
            try await runScriptOrThrow("\(setShowBanners) false")
            try await expectWaitThenRun(
                "--if notifications", reason: "do-not-disturb", until: "\(setShowBanners) true")
        }
    }

    @Test func screenLockersWithoutLockedHintAreDetected() async throws {
        try await withTestContainer(.stockDunst) {
            try await expectWaitThenRun(
                "--if screen-locked", reason: "not locked", until: "i3lock &>/dev/null")
            try await runScriptOrThrow(
                "pkill i3lock; xfce4-screensaver &>/dev/null & gdbus wait --session org.xfce.ScreenSaver")
            try await expectWaitThenRun(
                "--if screen-locked", reason: "not locked", until: "xfce4-screensaver-command --lock")
        }
    }

    @Test func plasmaActivationDoesNotBlockTerminalPrompt() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                """
                cp /usr/share/dbus-1/disabled-services/org.kde.* .local/share/dbus-1/services/
                busctl --user call org.freedesktop.DBus / org.freedesktop.DBus ReloadConfig
                """)
            let session = try Shell("exec run-in-pty \(run) -- true")
            try await session.wait(for: "[Yes/No] ")
            try await runScriptOrThrow("wait-until pgrep plasma_waitfor")
            try session.writeInput("yes\n")
            try await session.expectExit()
        }
    }
}
