import Proviso
import TestSupport
import Testing

@Suite(.requiresContainer)
struct InstallTests {
    @Test func installationWorksWithoutToolchainAndUninstallsCompletely() async throws {
        try await withTestContainer(.dunst) {
            try await runScriptOrThrow(
                "run-as-user root run-make install; cp \(fixtures)/scaffolded.so \(pluginDirectory)/")
            let useInstalledBinary = "unset LD_LIBRARY_PATH; PATH=/usr/local/bin:$PATH;"
            try await expectScript(
                "ldd /usr/local/bin/proviso{,-host} | expect-status 1 grep -i -e swift -e foundation -e dispatch"
            )
            try await expectScript(
                "\(useInstalledBinary) for l in shell c; do proviso plugin new in-$l --language $l | sed -n 's/^    //p' | sh -e; done"
            )
            let gate =
                "--if polkit:org.example.test.yes --if confirm:Go? --if in-shell:/ --if in-c:/ --if scaffolded:/"
            try await expectScript(
                "\(useInstalledBinary) invoke-notification-action Yes & proviso run \(gate) -- echo RAN",
                outputContains: "RAN")
            #expect(try await runScriptOrThrow("man --warnings proviso proviso-task 2>&1 >/dev/null") == "")
            try await expectScript(
                "man proviso", outputContains: "--blocked-status", "battery:PERCENT", "EXIT STATUS", "FILES")
            try await expectScript(
                """
                mkdir -p .config/proviso/tasks; man proviso-task | sed -n '/description  Back/,/restic/p' >.config/proviso/tasks/a.task
                proviso task show a
                """, outputContains: "Back up my documents", "restic backup")
            try await expectScript(
                "test -e /usr/local/include/proviso_plugin.h; run-as-user root run-make uninstall; find /usr/local -type f | expect-status 1 grep ."
            )
        }
    }

    @Test(arguments: ["system", "home", "package"])
    func serviceIsActivatableImmediatelyAfterInstallation(method: String) async throws {
        try await withTestContainer(.none, method) {
            let commands = [
                "system": "umask 077; run-as-user root run-make install",
                "home": "run-make install PREFIX=~/.local",
                "package": "install_package",
            ]
            try await runScriptOrThrow(
                "rm -r .local; busctl --user status; \(try #require(commands[method]))")
            try await expectScript(
                "busctl --user call org.proviso.Proviso1 /org/proviso/Proviso1 org.proviso.Proviso1 Check as 2 -- --if path:/",
                outputContains: "satisfied")
        }
    }

    @Test(arguments: ["make", "prefix", "package"])
    func systemTasksWorkImmediatelyAndSurviveReinstallation(method: String) async throws {
        try await withTestContainer(.none, method) {
            let prefix = method == "prefix" ? "PREFIX=/opt/proviso" : ""
            let isPackage = method == "package"
            let install =
                isPackage ? "install_package" : "umask 077; run-as-user root run-make install \(prefix)"
            let uninstall =
                isPackage ? "sudo dpkg --purge proviso" : "run-as-user root run-make uninstall \(prefix)"
            try await runScriptOrThrow(
                """
                \(install)
                sudo env PATH=/opt/proviso/bin:/usr/local/bin:/usr/bin proviso task add --system a --allow active --every daily -- true
                sudo env PATH=/opt/proviso/bin:/usr/local/bin:/usr/bin proviso task add --system b --whenever path:/no -- true
                """)
            try await expectScript("proviso start a; \(uninstall)")
            try await expectScript(
                """
                systemctl list-units --all --no-legend 'proviso*' | expect-status 1 grep -v not-found
                sudo find /etc/systemd /etc/dbus-1 /usr/share/polkit-1 | expect-status 1 grep proviso
                """)
            try await expectScript("proviso start a", exitCode: 125)
            try await expectScript(
                "\(install); proviso task list --system; proviso log a; systemctl is-active proviso-trigger-b",
                outputContains: "scheduled", "succeeded")
        }
    }

    @Test func userWritablePrefixInstallsNoSystemService() async throws {
        try await withTestContainer {
            try await expectScript(
                "run-as-user root run-make install PREFIX=$HOME/opt",
                outputContains: "System task support was not installed")
            try await expectScript(
                "proviso task list --system", exitCode: 125, outputContains: "sudo make install")
        }
    }

    @Test func demoFallsBackWithoutNamespaces() async throws {
        try await withTestContainer {
            try await expectScript(
                "sudo setpriv --bounding-set -sys_admin $PROVISO_PROJECT/scripts/demo",
                outputContains: "skips polkit",
                "\nThe file appeared", "\nIt was stopped, with status 76")
        }
    }

    @Test func shellsCompleteOptionsAndInstalledConditions() async throws {
        try await withTestContainer {
            try await runScriptOrThrow("run-as-user root run-make install")
            try await installPlugin("zebra", "true")
            let shells = [
                "bash --rcfile /usr/local/share/bash-completion/completions/proviso -i", "zsh -i",
                "fish -C 'source /usr/local/share/fish/vendor_completions.d/proviso.fish'",
            ]
            try await runScriptOrThrow(
                "echo 'fpath+=/usr/local/share/zsh/site-functions; autoload compinit; compinit -u' >.zshrc")
            for shell in shells {
                let session = try Shell("exec run-in-pty \(shell)")
                try session.writeInput("proviso chec\t--unles\tzeb\t; exit\n")
                try await session.wait(for: "not zebra: the plugin returned satisfied")
            }
        }
    }

    @Test func debianPackageContainsAllFiles() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "dpkg-deb --extract $($PROVISO_PROJECT/scripts/deb /run/test/bin/proviso .) root")
            try await expectScript(
                "root/usr/bin/proviso --version; dpkg-deb --field *.deb Depends", outputContains: "0.2.0",
                "libdbus-1-3")
            try await expectScript(
                "find root -type f | wc -l; cat root/usr/share/dbus-1/services/*", outputContains: "17\n",
                "Exec=/usr/bin/proviso serve")
        }
    }

    @Test func dependentPackagesRunAgainstTaggedRelease() async throws {
        try await withTestContainer {
            try await expectScript("\(fixtures)/PolkitConsumer org.example.test.yes", outputContains: "ran")
            try await expectScript(
                "\(fixtures)/PolkitConsumer org.example.test.no", outputContains: "did not run", "refused")
            try await expectScript(
                "\(fixtures)/CoreConsumer; ldd \(fixtures)/CoreConsumer | expect-status 1 grep dbus",
                outputContains: "ran")
        }
    }

    @Test func demoGatesCommand() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                "$PROVISO_PROJECT/scripts/demo --in-container",
                outputContains: "\nBoth conditions were satisfied")
            try await expectScript(
                "invoke-notification-action Yes & fake-polkit-agent approve $PROVISO_PROJECT/scripts/demo",
                outputContains: "policykit.exec",
                "\nBoth conditions were satisfied")
        }
    }
}
