import Glibc
import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

@Suite(.requiresContainer)
struct ServiceTests {
    let call: String =
        "gdbus call --session --timeout 120 -d org.proviso.Proviso1 -o /org/proviso/Proviso1 -m org.proviso.Proviso1"

    /// Installs the activation file, so that the first call starts the service.
    private func installService(idle: String = "1m") async throws {
        try await runScriptOrThrow(
            """
            sed 's|@PREFIX@|/run/test|; s|serve$|serve --idle \(idle)|' $PROVISO_PROJECT/packaging/org.proviso.Proviso1.service.in \\
                >.local/share/dbus-1/services/org.proviso.Proviso1.service
            gdbus call --session -d org.freedesktop.DBus -o / -m org.freedesktop.DBus.ReloadConfig
            """)
    }

    /// Starts a client that acquires `gate`, prints each loss, and releases its lease when it receives input.
    private func startLeaseClient(_ gate: String) async throws -> Shell {
        let shell = try Shell("exec python3 -u $PROVISO_PROJECT/Tests/Fixtures/lease_client.py \(gate)")
        try await shell.wait(for: "satisfied")
        return shell
    }

    @Test func documentedClientsWork() async throws {
        try await withTestContainer {
            try await installService()
            try await runScriptOrThrow("configure-network managed 1")
            try await expectScript(
                try codeBlocks("sh", in: "docs/service.md")[0],
                outputContains: "('satisfied', [('ac-power', 'satisfied'")
            try await expectScript(
                "python3 - <<'END'\n\(try codeBlocks("python", in: "docs/service.md")[0])END",
                outputContains: "syncing")
            try await expectScript(
                "gdbus introspect --session -d org.proviso.Proviso1 -o / -r",
                outputContains: "Acquire(in  as gate",
                "Lost(u lease")
            try await expectScript("\(call).ListConditions", outputContains: "('battery', 'battery:PERCENT'")
        }
    }

    @Test(arguments: PolkitTests.providers)
    func callerIsPolkitSubjectAndDisconnectCancelsDialog(provider: String) async throws {
        try await withTestContainer(.none, provider) {
            try await installService()
            try await runScriptOrThrow("cp \(fixtures)/native-polkit.so \(pluginDirectory)/")
            // The agent is registered only for the calling process.
            let check = "\(call).Check \"['--if', '\(provider):org.example.test.auth']\""
            try await expectScript("fake-polkit-agent approve \(check)", outputContains: "('satisfied'")
            try await expectScript(
                "\(check); rm agent.log", outputContains: "('unknown'", "no authentication agent")
            let promptingCall = try Shell("exec fake-polkit-agent ignore \(check)")
            try await runScriptOrThrow("wait-until grep begin agent.log")
            promptingCall.send(SIGKILL)
            try await expectScript("wait-until grep cancel agent.log")
        }
    }

    @Test func promptShowsCallerBlocksNoOtherCallAndClosesOnDisconnect() async throws {
        try await withTestContainer(.dunst) {
            try await installService()
            try await runScriptOrThrow(
                "cc -shared -fPIC -I $PROVISO_PROJECT/Sources/CProvisoPlugin -o \(pluginDirectory)/bad.so $PROVISO_PROJECT/Tests/Fixtures/faulty.c"
            )
            let monitor = try Shell("exec dbus-monitor member=Notify")
            try await monitor.wait(for: "NameLost")
            let callers = try ["'confirm:A?'", "'confirm:A?'", "'path:/no', '--wait', 'forever'"].map {
                try Shell("exec \(call).Check \"['--if', \($0)]\"")
            }
            try await monitor.wait(for: "Asked by gdbus in ~", count: 2)
            try await expectScript(
                "wait-until check-notification-count -eq 2; \(call).Check \"['--if', 'bad:crash']\"",
                outputContains: "('unknown'",
                "signal 6")
            try await expectScript("\(call).Check \"['--if', 'path:/']\"", outputContains: "('satisfied'")
            for caller in callers { caller.send(SIGKILL) }
            try await expectScript("wait-until check-notification-count -eq 0")
        }
    }

    @Test func leaseHoldsLocksReportsLossAndEndsOnReleaseOrDisconnect() async throws {
        try await withTestContainer {
            try await installService()
            let client = try await startLeaseClient(
                "--lock a --name sync --while path:/tmp/flag --or-not path:/tmp/gone")
            try await expectScript(
                "expect-status 1 proviso check --lock a; \(call).ListRuns; \(call).Acquire \"['--lock', 'a']\"",
                outputContains: "python3 (pid \(client.pid))", "('sync', 'running'", "('unmet'", "uint32 0")
            try await runScriptOrThrow("touch /tmp/gone")
            try await client.wait(for: "lost: path:/tmp/flag")
            try await expectScript("proviso check --lock a", exitCode: 1)
            try client.writeInput("\n")
            try await client.wait(for: "released")
            try await expectScript("proviso check --lock a; proviso log sync", outputContains: "stopped")
            let second = try await startLeaseClient("--lock a --name sync")
            try await expectWaitThenRun("--lock a", reason: "held by", until: "kill -KILL \(second.pid)")
            try await expectScript("wait_for_match interrupted proviso log sync")
        }
    }

    @Test func cancellingLeaseNotifiesHolderAndServiceContinues() async throws {
        try await withTestContainer {
            try await installService()
            let cancelledClient = try await startLeaseClient("--name lease-a")
            let otherClient = try await startLeaseClient("--name lease-b")
            let cancel = try Shell("proviso cancel lease-a")
            try await cancelledClient.wait(for: "lost: the run was cancelled")
            try cancelledClient.writeInput("\n")
            try await cancel.expectExit()
            try await expectScript(
                "proviso log lease-a; proviso status", outputContains: "cancelled", "lease-b")
            try await runScriptOrThrow("pkill -f '^/run/test/bin/proviso serve'")
            try await otherClient.wait(for: "lost: the service is stopping")
        }
    }

    @Test func invalidRequestsReturnNamedErrors() async throws {
        try await withTestContainer {
            try await installService()
            for (gate, error) in [
                ("'--if', ' Command:true'", "NotAllowed"),
                ("'--if', 'polkit:a.b', '--with', 'Subject=parent'", "NotAllowed"), ("'--if'", "InvalidGate"),
                ("'--if', 'nope'", "InvalidGate"), ("'--', 'true'", "InvalidGate"),
                ("'--if', 'path:relative'", "InvalidGate"),
                (Array(repeating: "'--no-prompt'", count: 257).joined(separator: ","), "LimitsExceeded"),
            ] {
                try await expectScript(
                    "\(call).Check \"[\(gate)]\"", exitCode: 1, outputContains: "Error.\(error):")
            }
            try await expectScript("\(call).Release 7", exitCode: 1, outputContains: "Error.UnknownLease")
            try await expectScript("\(call).Nope", exitCode: 1, outputContains: "Error.UnknownMethod")
            try await expectScript(
                "dbus-send --print-reply --dest=org.proviso.Proviso1 /org/proviso/Proviso1 org.proviso.Proviso1.Check int32:1",
                exitCode: 1, outputContains: "Error.InvalidArgs")
            // The default session bus configuration rejects other users.
            try await expectScript(
                """
                sed 's|<allow own="\\*"/>|&<allow user="*"/>|' /usr/share/dbus-1/session.conf >open.conf
                dbus-run-session --config-file open.conf -- sh -ec 'proviso serve & gdbus wait --session org.proviso.Proviso1
                    run-as-user root \(call).ListRuns'
                """, exitCode: 1, outputContains: "only user 4242")
        }
    }

    @Test func leaseLimitDoesNotBlockRelease() async throws {
        try await withTestContainer {
            try await installService()
            let send = { (method: String, argument: DBusValue) in
                try await Bus.session.connection().call(
                    .call(
                        method, of: "org.proviso.Proviso1", at: "/org/proviso/Proviso1",
                        on: "org.proviso.Proviso1", [argument]))
            }
            var leases: [DBusValue] = []
            for _ in 0..<64 { leases.append(try await send("Acquire", .strings([]))[2]) }
            #expect(
                await #expect(throws: DBusError.self) {
                    try await send("Check", .strings(["--if", "path:/"]))
                }?.name
                    == .limitsExceeded)
            _ = try await send("Release", leases[0])
            #expect(try await send("Check", .strings(["--if", "path:/"]))[0] == .string("satisfied"))
        }
    }

    @Test func callDuringIdleExitIsServed() async throws {
        try await withTestContainer {
            try await installService(idle: "20ms")
            try await expectScript(
                "for i in $(seq 0 4 160); do \(call).Check \"['--if', 'path:/']\"; sleep $(printf 0.%03d $((i % 48 + i / 100 * 240))); done"
            )
        }
    }

    @Test func processStartedByPrepareSurvivesIdleExit() async throws {
        try await withTestContainer {
            try await installService(idle: "100ms")
            try await installPlugin(
                "tunnel", "test -e ~/up",
                manifest: "{prepare: 'setsid sleep 1001 >/dev/null 2>&1 & touch ~/up'}")
            try await expectScript(
                "\(call).Acquire \"['--if', 'tunnel']\"; wait-until expect-failure pgrep -x proviso; sleep 0.5; pgrep -f '^sleep 1001'",
                outputContains: "satisfied")
        }
    }

    @Test func serviceExitsWhenIdleUnlessLeaseIsOpen() async throws {
        try await withTestContainer {
            try await installService(idle: "300ms")
            let client = try await startLeaseClient("--lock a")
            let findService = "pgrep -f '^/run/test/bin/proviso serve'"
            try await expectScript(
                "expect-status 1 proviso check --lock a --wait 2s; \(findService)", outputContains: "held by")
            try client.writeInput("\n")
            try await expectScript("wait-until sh -c \"! \(findService)\"; \(call).ListRuns")
        }
    }
}
