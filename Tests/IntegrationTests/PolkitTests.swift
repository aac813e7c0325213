import Glibc
import Proviso
import ProvisoDBus
import ProvisoPolkit
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

@Suite(.requiresContainer)
struct PolkitTests {
    /// The bundled provider, and the same one loaded as a native module.
    static let providers: [String] = ["polkit", "native-polkit"]

    private func withProvider(
        _ name: String, function: String = #function,
        _ body: @escaping @Sendable (String) async throws -> Void
    ) async throws {
        try await withTestContainer(.none, name, function: function) {
            try await runScriptOrThrow("cp \(fixtures)/native-polkit.so \(pluginDirectory)/")
            try await body("proviso run --if \(name):org.example.test")
        }
    }

    @Test(arguments: providers)
    func eachAuthorizationResultHasDistinctVerdictAndReason(provider: String) async throws {
        try await withProvider(provider) { run in
            try await expectScript("\(run).yes -- echo RAN", outputContains: "RAN")
            try await expectScript("\(run).no -- true", exitCode: 77, outputContains: "policy forbids")
            try await expectScript("fake-polkit-agent approve \(run).auth -- echo RAN", outputContains: "RAN")
            try await expectScript(
                "fake-polkit-agent dismiss \(run).auth -- true", exitCode: 77, outputContains: "dismissed")
            try await expectScript(
                "\(run).auth -- true", exitCode: 125, outputContains: "no authentication agent")
            try await expectScript(
                "\(run).auth --no-prompt -- true", exitCode: 75, outputContains: "needs a password")
            try await expectScript(
                "\(run).yez --wait forever -- true", exitCode: 125, outputContains: "not registered",
                "did you mean 'org.example.test.yes'")
            try await expectScript(
                "\(run).yes --with subject=other -- true", exitCode: 125,
                outputContains: "use auto, self or parent")
            try await expectScript(
                "control-daemon kill polkit; \(run).yes -- true", exitCode: 125,
                outputContains: "install polkitd")
        }
    }

    @Test(arguments: providers)
    func interruptOrTimeoutCancelsDialog(provider: String) async throws {
        try await withProvider(provider) { run in
            let promptingRun = try Shell("exec fake-polkit-agent ignore \(run).auth -- true")
            try await runScriptOrThrow("wait-until grep begin agent.log")
            promptingRun.send(SIGINT)
            #expect(try await promptingRun.waitForExit().status == .killed(signal: SIGINT))
            try await runScriptOrThrow("wait-until grep cancel agent.log")
            try await expectScript(
                "fake-polkit-agent ignore \(run).auth --with timeout=2s --wait forever -- true", exitCode: 75,
                outputContains: "no answer within 2s")
        }
    }

    @Test(arguments: providers)
    func passwordIsAcceptedOrRejectedOnTerminal(provider: String) async throws {
        try await withProvider(provider) { run in
            for (password, code, text) in [
                ("test-password", 0, "RAN"), ("wrong", 77, "authentication failed"),
            ] {
                let session = try Shell("exec run-in-pty \(run).auth -- echo RAN")
                try await session.wait(for: "Password:")
                try await runScriptOrThrow("wait_for_password_prompt")
                try session.writeInput(password + "\n")
                try await session.expectExit(code: Int32(code), outputContains: [text])
                try await expectScript("pgrep pkttyagent", exitCode: 1)
            }
        }
    }

    @Test(arguments: providers)
    func waitTracksRuleChangesWithoutPrompting(provider: String) async throws {
        try await withProvider(provider) { run in
            let waitingRun = try Shell(
                "exec fake-polkit-agent approve \(run).auth --no-prompt --wait forever -- echo RAN")
            try await waitingRun.wait(for: "waiting")
            try await runScriptOrThrow(
                "echo 'polkit.addRule(function() { return polkit.Result.YES })' | run-as-user root tee /etc/polkit-1/rules.d/a.rules"
            )
            try await waitingRun.expectExit(outputContains: ["RAN"])
            try await expectScript("test -e agent.log", exitCode: 1)
        }
    }

    @Test func authenticationMayExceedDefaultCallTimeout() async throws {
        try await withTestContainer {
            #expect(DBusConnection.defaultTimeout < .seconds(40))
            try await expectScript(
                "fake-polkit-agent approve --after 40 proviso run --if polkit:org.example.test.auth -- echo RAN",
                outputContains: "RAN")
        }
    }

    @Test func retainedAuthorizationPersistsAcrossRunsOfOneShell() async throws {
        try await withTestContainer {
            let check = "proviso check --if polkit:org.example.test.keep"
            let script =
                "\(check) && \(check) && \(check) --with subject=parent && ! \(check) --with subject=self --no-prompt"
            try await expectScript(
                "fake-polkit-agent approve sh -c '\(script)'; grep -c begin agent.log",
                outputContains: "\n1\n")
            try await expectScript(
                "sh -c '\(check) --no-prompt; exit'", exitCode: 1, outputContains: "needs a password")
        }
    }

    @Test(arguments: ["auto", "parent"])
    func serviceManagerIsNeverSubject(subject: String) async throws {
        try await withTestContainer(.none, subject) {
            let check = "proviso check --if polkit:org.example.test.keep --with subject=\(subject)"
            try await expectScript(
                "run-in-unit -p Environment=PROVISO_PROJECT=$PROVISO_PROJECT fake-polkit-agent approve \(check)"
            )
            try await expectScript(
                "run-in-unit \(check) --no-prompt", exitCode: 1, outputContains: "needs a password")
        }
    }

    @Test func busyAgentIsRetried() async throws {
        try await withTestContainer {
            try await expectScript(
                "fake-polkit-agent busy proviso run --if polkit:org.example.test.auth -- echo RAN",
                outputContains: "waiting for another password dialog", "RAN")
        }
    }

    @Test func reasonOutsideSessionReportsCronAndRemedy() async throws {
        try await withTestContainer {
            let run = "proviso run --if polkit:org.example.test.auth -- true"
            try await expectScript(
                "run-from-cron '\(run)'", exitCode: 125, outputContains: "cron",
                "outside the desktop's session", "user timer")
            try await expectScript(
                "run-in-unit \(run)", exitCode: 125, outputContains: "no authentication agent")
        }
    }

    @Test func unreadablePolicyIsReported() async throws {
        try await withTestContainer {
            try await expectScript(
                """
                umask 077; proviso policy org.example.shy --message x | sudo tee /usr/share/polkit-1/actions/org.example.shy.policy
                proviso check --if polkit:org.example.shy
                """, exitCode: 255, outputContains: "chmod 644")
        }
    }

    @Test func processSubjectUIDIsSentAsInt32() async throws {
        try await withTestContainer {
            let monitor = try Shell("exec run-as-user root dbus-monitor --system member=CheckAuthorization")
            try await monitor.wait(for: "NameLost")
            try await expectScript(
                "proviso check --if polkit:org.example.test.yes --with subject=parent; true")
            try await monitor.wait(for: " int32 4242")
        }
    }

    @Test func libraryHandlesThousandConcurrentChecksAndReportsStatus() async throws {
        try await withTestContainer {
            let queue = AsyncOperationQueue()
            let handles = (0..<1000).map { _ in
                queue.add(GetAuthorizationStatus(.polkit("org.example.test.yes")))
            }
            for handle in handles { #expect(try await handle.value.verdict.isSatisfied) }
            #expect(
                try await queue.add(GetAuthorizationStatus(.polkit("org.example.test.auth"))).value.verdict
                    .kind == .unmet)
            #expect(
                try await queue.add(Authorize(.polkit("org.example.test.auth"))).value.verdict.kind
                    == .unknown
            )
            let initProcess = try #require(Subject(pid: 1, uid: 0))
            #expect(
                try await report(
                    of: AuthorizedFor(.polkit("org.example.test.no", subject: .process(initProcess)))
                )
                .verdict.kind == .unknown)
            #expect(await PolkitAction.polkit("org.example.test.no").isAvailable(ConditionContext()))
        }
    }

    @Test func libraryCancellationClosesDialogWithoutDisconnecting() async throws {
        try await withTestContainer {
            let subjectProcess = try Shell(
                "exec fake-polkit-agent ignore sh -c 'echo ready; exec sleep 1000'")
            try await subjectProcess.wait(for: "ready")
            let subject = try #require(Subject(pid: subjectProcess.pid, uid: getuid()))
            let handle = AsyncOperationQueue().add(
                conditions: [AuthorizedFor(.polkit("org.example.test.auth"))], onBehalfOf: subject
            ) {}
            try await runScriptOrThrow("wait-until grep begin agent.log")
            handle.cancel()
            try await runScriptOrThrow("wait-until grep cancel agent.log")
            #expect(await handle.outcome.isCancelled)
            withExtendedLifetime(subjectProcess) {}
        }
    }

    @Test func generatedPolicyLoadsInPolkit() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "proviso policy org.example.new --message 'Back <up> & \"go\"' --auth Self --keep | run-as-user root tee /usr/share/polkit-1/actions/new.policy"
            )
            try await expectScript(
                "wait-until pkaction -a org.example.new; pkaction -v -a org.example.new",
                outputContains: "Back <up> & \"go\"", "auth_self_keep")
            try await expectScript(
                "proviso policy 'a\"b.c' --message x", exitCode: 125, outputContains: "cannot name an action")
        }
    }

    @Test func privilegedExampleServesOnlyAuthorizedClient() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("start-example-service"))
            let callSet =
                "gdbus call --system -d org.example.Motd1 -o /org/example/Motd1 -m org.example.Motd1.Set"
            try await expectScript("\(callSet) hello")
            try await expectScript(
                "run-as-user otheruser \(callSet) intruder", exitCode: 1, outputContains: "AccessDenied",
                "forbids")
            #expect(try await runScriptOrThrow("cat /run/motd.d/example") == "hello\n")
        }
    }
}
