import TestSupport
import Testing

/// Authorization to start and cancel a system task, with the real polkit, logind and passwords.
@Suite(.requiresContainer)
struct SystemTaskAccessTests {
    enum SessionKind: CaseIterable {
        case active
        case inactive
        case ssh
    }

    let call: String = "busctl call org.proviso.Tasks1 /org/proviso/Tasks1 org.proviso.Tasks1"

    private func addTaskPerAllowSetting() async throws {
        for allow in ["admin", "self", "active"] {
            try await addSystemTasks("\(allow) --allow \(allow) -- sh -c 'echo \(allow) >>/ran'")
        }
        try await runScriptOrThrow("sudo touch /ran")
    }

    private func addRule(_ body: String) async throws {
        try await runScriptOrThrow(
            "echo 'polkit.addRule(function (action, subject) { \(body) });' | sudo tee /etc/polkit-1/rules.d/50-test.rules; sudo systemctl restart polkit"
        )
    }

    /// tester is an administrator, and otheruser is not.
    @Test(arguments: ["tester", "otheruser"], SessionKind.allCases)
    func allowSettingDeterminesRequiredPassword(user: String, sessionKind: SessionKind) async throws {
        try await withTestContainer(.none, user, sessionKind) {
            try await addTaskPerAllowSetting()
            try await runScriptOrThrow("start_ssh_server")
            try await runScriptOrThrow(
                "sudo install -D -o otheruser .ssh/authorized_keys ~otheruser/.ssh/authorized_keys")
            let session = try Shell(
                sessionKind == .ssh
                    ? "exec run-over-ssh \(user) sh" : "exec run-in-session \(user) desktop run-in-pty sh")
            try session.writeInput("echo I''m in\n")
            try await session.wait(for: "Im in")
            let foregroundSession =
                sessionKind == .inactive
                ? try Shell("exec run-in-session root desktop sh -c 'echo in; sleep 1000'") : nil
            try await foregroundSession?.wait(for: "in")
            var startCount = 0
            var promptCount = 0
            for allow in ["admin", "self", "active"] {
                let isPasswordless = allow == "active" && sessionKind == .active
                for (password, status) in isPasswordless ? [("", 0)] : [("wrong", 77), ("test-password", 0)] {
                    startCount += 1
                    try session.writeInput("proviso start \(allow); echo \"start \(startCount) gave $?.\"\n")
                    if !isPasswordless {
                        promptCount += 1
                        try await session.wait(for: "Password:", count: promptCount)
                        let promptText =
                            session.combinedOutput.split(separator: "Authentication is required").last ?? ""
                        #expect(
                            promptText.contains("“\(allow)”")
                                && promptText.contains(
                                    "as: \(allow == "self" && sessionKind != .ssh ? user : "tester")")
                        )
                        try await runScriptOrThrow("wait_for_password_prompt")
                        try session.writeInput(password + "\n")
                    }
                    try await session.wait(for: "start \(startCount) gave \(status).")
                }
            }
            #expect(try await runScript("cat /ran").output == "admin\nself\nactive\n")
            withExtendedLifetime(foregroundSession) {}
        }
    }

    @Test func dismissedDialogMissingAgentAndCronStartNoRun() async throws {
        try await withTestContainer {
            try await addTaskPerAllowSetting()
            for allow in ["admin", "self"] {
                try await expectScript(
                    "fake-polkit-agent dismiss proviso start \(allow)", exitCode: 77,
                    outputContains: "dismissed")
                try await expectScript(
                    "proviso start \(allow)", exitCode: 125, outputContains: "no authentication agent")
            }
            try await expectScript(
                "run-in-session tester text fake-polkit-agent dismiss proviso start active", exitCode: 77,
                outputContains: "dismissed")
            try await expectScript(
                "run-from-cron 'for allow in admin self active; do proviso start $allow; echo $?; done | xargs'",
                outputContains: "125 125 125")
            try await expectScript(
                "fake-polkit-agent approve \(call) --allow-interactive-authorization=no Start s self",
                exitCode: 1,
                outputContains: "interactive")
            try await expectScript("test -s /ran", exitCode: 1)
            try await expectScript("sudo proviso start admin; cat /ran", outputContains: "admin")
        }
    }

    @Test func inactiveUserIsNotActiveThroughServicesOrSSH() async throws {
        try await withTestContainer {
            try await addTaskPerAllowSetting()
            try await expectScript("run-in-unit proviso start active")
            try await runScriptOrThrow("start_ssh_server")
            let sessions = [
                try Shell("exec run-in-session otheruser desktop sh -c 'echo in; sleep 1000'"),
                try Shell("exec run-over-ssh tester 'echo in; sleep 1000'"),
            ]
            for session in sessions { try await session.wait(for: "in") }
            try await expectScript("proviso start active", exitCode: 125, outputContains: "needs a password")
            try await expectScript(
                "run-in-unit proviso start active", exitCode: 125, outputContains: "needs a password")
        }
    }

    @Test func polkitRulesReceiveTaskNameAndRetainedAuthorizationIsRejected() async throws {
        try await withTestContainer {
            try await addTaskPerAllowSetting()
            try await addRule(
                #"return {admin: "yes", active: "no", self: "auth_self_keep"}[action.lookup("task")];"#)
            try await expectScript("proviso start admin")
            try await expectScript("proviso start active", exitCode: 77, outputContains: "forbids")
            try await expectScript(
                "fake-polkit-agent approve proviso start self", exitCode: 77, outputContains: "_KEEP")
            #expect(try await runScript("cat /ran").output == "admin\n")
        }
    }

    @Test func changeDuringAuthenticationPreventsStart() async throws {
        try await withTestContainer {
            try await addTaskPerAllowSetting()
            let cases: [(String, Int32, String)] = [
                ("pkill -KILL -f '^proviso start'", 137, ""), ("pkill -INT -f '^proviso start'", 130, ""),
                ("proviso cancel self", 143, "cancelled"),
                ("sudo pkill -KILL -x polkitd", 125, "polkit"),
                ("sudo systemctl kill -s KILL proviso-tasks", 125, "disconnected without replying"),
                ("echo '# edited' | sudo tee -a /etc/proviso/tasks/self.task", 125, "changed or removed"),
                ("sudo proviso task remove --system self", 125, "changed or removed"),
            ]
            for (change, status, reason) in cases {
                try await runScriptOrThrow("sudo rm -f agent.log approval")
                let start = try Shell("fake-polkit-agent approve --once approval proviso start self || exit")
                try await runScriptOrThrow("wait-until grep begin agent.log; \(change)")
                if status > 128 { try await runScriptOrThrow("wait-until grep cancel agent.log") }
                try await runScriptOrThrow("touch approval")
                try await start.expectExit(code: status, outputContains: reason.isEmpty ? [] : [reason])
            }
            try await expectScript("test -s /ran", exitCode: 1)
        }
    }

    @Test func unmetPublicConditionSkipsAuthentication() async throws {
        try await withTestContainer {
            try await addSystemTasks("a --allow self --if 'command:touch /checked' --if ac-power -- true")
            try await runScriptOrThrow("set-power-supply unplug")
            try await expectScript(
                "fake-polkit-agent approve proviso start a", exitCode: 75, outputContains: "ac-power")
            try await expectScript("test ! -e agent.log; test ! -e /checked")
        }
    }

    @Test func taskWithoutAllowIsHiddenAndInvalidNamesAreRejected() async throws {
        try await withTestContainer {
            try await addSystemTasks(
                "hidden -- touch /ran", "shown --allow admin --description Shown -- true")
            try await runScriptOrThrow(
                "printf 'allow active\\nrnu x' | sudo tee /etc/proviso/tasks/broken.task; printf 'allow active\\nrun touch /ran' | sudo tee /etc/proviso/up.task"
            )
            for method in ["Start", "Cancel", "Log"] {
                var errorMessages: Set<String> = []
                for name in ["hidden", "broken", "absent"] {
                    errorMessages.insert(
                        try await runScript("\(call) \(method) s \(name)").errorOutput.replacing(
                            name, with: ""))
                }
                #expect(errorMessages.count == 1 && errorMessages.first?.contains("no system task") == true)
            }
            for name in [
                "../up", "/etc/proviso/up", "a@b", "shown.service", "%i", "shown;x", "",
                String(repeating: "a", count: 100_000),
            ] {
                try await expectScript(
                    "\(call) Start s '\(name)'", exitCode: 1, outputContains: "invalid task name")
            }
            try await expectScript(
                """
                for request in 'Start ss shown x' 'Start as 1 shown' 'Check s x' 'Acquire s x'; do expect-failure \(call) $request; done
                expect-failure cat /etc/proviso/tasks/*; test ! -e /ran
                """)
            try await expectScript(
                "proviso task list --system --json | grep -v -e hidden -e broken -e true",
                outputContains: "Shown")
            try await expectScript("sudo proviso start broken", exitCode: 125, outputContains: "line 2")
        }
    }

    @Test func cancellingAnotherUsersRunRequiresAdministrator() async throws {
        try await withTestContainer {
            try await addSystemTasks("a --allow active -- sleep 1000")
            let userRun = try Shell("exec proviso start a")
            try await runScriptOrThrow("wait_for_sleep_count 1")
            try await expectScript("proviso start a", exitCode: 75, outputContains: "in progress already")
            try await expectScript(
                "run-as-user otheruser proviso cancel --system a", exitCode: 125,
                outputContains: "needs a password")
            try await expectScript(
                "run-as-user otheruser proviso status --system a --json", outputContains: "[]")
            try await expectScript("proviso status a; proviso cancel a", outputContains: "running")
            try await userRun.expectExit(code: 143, outputContains: ["cancelled"])
            let rootRun = try Shell("exec sudo proviso start a")
            try await runScriptOrThrow("wait_for_sleep_count 1")
            try await expectScript(
                "fake-polkit-agent dismiss proviso cancel a", exitCode: 77, outputContains: "dismissed")
            try await expectScript("wait_for_sleep_count 1; fake-polkit-agent approve proviso cancel a")
            try await rootRun.expectExit(code: 143)
            try await expectScript("proviso cancel a", exitCode: 1)
        }
    }

    @Test func requestFloodIsRejectedInBoundedMemoryWhileAnotherUserIsServed() async throws {
        try await withTestContainer {
            try await addTaskPerAllowSetting()
            let readResidentSize =
                "grep VmRSS /proc/$(systemctl show -P MainPID proviso-tasks)/status | tr -cd 0-9"
            let flood = try Shell(
                "exec run-as-user otheruser python3 $PROVISO_PROJECT/Tests/Fixtures/flood_task_service.py")
            try await flood.wait(for: "round 1 ")
            let initialResidentSize = try #require(Int(try await runScriptOrThrow(readResidentSize)))
            try await expectScript("proviso start active")
            try await flood.wait(for: "round 4 ")
            #expect(
                try #require(Int(try await runScriptOrThrow(readResidentSize))) < initialResidentSize + 2048)
            #expect(flood.combinedOutput.contains("LimitsExceeded"))
            #expect(try await runScript("cat /ran").output == "active\n")
        }
    }
}
