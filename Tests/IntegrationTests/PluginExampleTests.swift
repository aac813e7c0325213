import Proviso
import ProvisoPlugins
import TestSupport
import Testing

/// The plugins in the manual and in Plugins/Examples, against the real programs.
@Suite(.requiresContainer)
struct PluginExampleTests {
    let compile: String = "cc -shared -fPIC -I $PROVISO_PROJECT/Sources/CProvisoPlugin"

    private func installExample(_ example: String) async throws {
        try await runScriptOrThrow("cp $PROVISO_PROJECT/Plugins/Examples/\(example)/* \(pluginDirectory)/")
        try await expectScript(
            "proviso plugin test \(example) | tee report; expect-status 1 grep -v ^ok report",
            outputContains: "ok  watch")
    }

    @Test func documentedPluginsWorkInTaskServiceAndLibrary() async throws {
        try await withTestContainer {
            let steps = try codeBlocks("sh", in: "docs/plugins.md").joined()
            try await expectScript(
                steps, outputContains: "ok  verdict    profile:balanced is satisfied", "rendering",
                "the machine is quiet enough", "quiet:LOAD")
            try await runScriptOrThrow(
                "set_power_profile power-saver; proviso task add both --wait 1h --if profile:Balanced --if directory:new/deep -- echo RAN"
            )
            let start = try Shell("exec proviso start both")
            try await start.wait(for: "ActiveProfile is 'power-saver'")
            try await runScriptOrThrow("set_power_profile balanced; mkdir -p new/deep")
            try await start.expectExit(outputContains: ["RAN"])
            try await expectScript(
                """
                proviso serve &>/dev/null & gdbus wait --session org.proviso.Proviso1
                busctl --user call org.proviso.Proviso1 /org/proviso/Proviso1 org.proviso.Proviso1 Check as 4 -- --if profile:balanced --if directory:/tmp
                """, outputContains: "sa(sss) \"satisfied\" 2")
            let registry = ProviderRegistry([], fallingBackOn: InstalledPlugins())
            for specification in ["profile:balanced", "directory:/tmp"] {
                #expect(
                    try await report(of: registry.makeCondition(ConditionRequest(specification))).verdict
                        .isSatisfied)
            }
        }
    }

    @Test func powerProfileAndLidManifestsWork() async throws {
        try await withTestContainer {
            try await installExample("power-profile")
            try await installExample("lid-closed")
            try await expectWaitThenRun(
                "--if power-profile:power-saver", reason: "'balanced'", until: "set_power_profile power-saver"
            )
            try await expectScript(
                "proviso check --if lid-closed", exitCode: 1, outputContains: "LidClosed is false")
            try await expectScript(
                "proviso plugin new mine --language manifest | sed -n 's/^    //p' | sh -e",
                outputContains: "it works")
        }
    }

    @Test func sleepInhibitedIgnoresInhibitorOfCurrentRun() async throws {
        try await withTestContainer {
            try await installExample("sleep-inhibited")
            try await expectStopOnLoss(
                "--keep-awake --while-not sleep-inhibited", reason: "Burner inhibits sleep",
                unaffectedBy:
                    "wait_for_match Proviso systemd-inhibit; systemd-inhibit --mode delay --what sleep sleep 1.5",
                after: "systemd-inhibit --who Burner --what idle:sleep sleep 1000 &>/dev/null &")
            try await expectWaitThenRun(
                "--unless sleep-inhibited", reason: "Burner", until: "pkill systemd-inhibit")
        }
    }

    @Test func sshLoginAndLogoutAreDetected() async throws {
        try await withTestContainer {
            try await installExample("ssh-login")
            try await runScriptOrThrow("start_ssh_server")
            let login = "run-over-ssh tester 'nohup sleep 1000 & cat' </dev/null &>/dev/null &"
            try await expectWaitThenRun("--if ssh-login", reason: "nobody", until: login)
            try await expectWaitThenRun(
                "--unless ssh-login", reason: "tester is logged in", until: "pkill -x ssh")
        }
    }

    @Test func vpnIsPreparedOnlyIfThatSatisfiesGate() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                """
                cp $PROVISO_PROJECT/Plugins/Examples/vpn/* \(pluginDirectory)/
                control-daemon start networkmanager
                sudo nmcli connection add type tun con-name work ifname vpn0 mode tun autoconnect no ipv4.method disabled ipv6.method disabled
                """)
            try await expectScript(
                "proviso run --unless vpn:work -- true; expect-status 1 proviso check --if vpn:work; expect-status 75 proviso run --if vpn:work --no-prompt -- true"
            )
            try await expectScript(
                "proviso run --if vpn:work --or path:/ -- true; expect-status 75 proviso run --if vpn:work --if path:/no -- true; expect-status 1 ip link show vpn0"
            )
            try await expectScript(
                "proviso run --while vpn:work -- sh -c 'nmcli connection down work; sleep 1000'",
                exitCode: 76,
                outputContains: "work is down")
            try await expectScript("pgrep -r S -x nmcli", exitCode: 1)
        }
    }

    @Test func freeSpaceAndMediaPlayingExamplesWork() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "\(compile) -Wall -Werror -o \(pluginDirectory)/free-space.so $PROVISO_PROJECT/Plugins/Examples/free-space/*.c"
            )
            try await expectScript(
                "proviso check --if 'free-space:1 kib' --with path=/tmp --unless free-space:9999T",
                outputContains: "GiB free")
            try await expectScript(
                "proviso check --if free-space:lots --wait forever", exitCode: 255,
                outputContains: "invalid SIZE")
            let player = "-d org.mpris.MediaPlayer2.test -o /org/mpris/MediaPlayer2"
            let status = "org.mpris.MediaPlayer2.Player PlaybackStatus \"<'Playing'>\""
            try await runScriptOrThrow(
                """
                cp \(fixtures)/media-playing.so \(pluginDirectory)/
                python3 -m dbusmock org.mpris.MediaPlayer2.test /org/mpris/MediaPlayer2 org.mpris.MediaPlayer2.Player &>/dev/null &
                wait-until gdbus call --session \(player) -m org.freedesktop.DBus.Mock.AddProperty \(status)
                """)
            let pause =
                "gdbus call --session \(player) -m org.freedesktop.DBus.Properties.Set \(status.replacing("Playing", with: "Paused"))"
            try await expectWaitThenRun("--unless media-playing", reason: "test is playing", until: pause)
        }
    }
}
