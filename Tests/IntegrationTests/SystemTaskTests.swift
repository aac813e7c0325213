import TestSupport
import Testing

/// Validation, execution environment and output visibility of system tasks.
@Suite(.requiresContainer)
struct SystemTaskTests {
    let add: String = "sudo proviso task add --system"

    @Test func workInheritsNoStateFromCallerOrAdministrator() async throws {
        try await withTestContainer {
            try await addSystemTasks()
            try await runScriptOrThrow(
                scriptFile("add-task-from-modified-environment")
            )
            let start = try await runScript("echo leak | LEAK=1 LANG=leak proviso start a 9</dev/null")
            #expect(
                start.code == 3 && !start.errorOutput.contains("oops")
                    && start.output.hasSuffix("\n/\n0022\n0 1 2 3\noops\n"))
            #expect(
                start.output.hasPrefix("uid=0(root)")
                    && !["leak", "tester"].contains(where: start.output.lowercased().contains))
            try await expectScript(
                "sudo find /etc/proviso /var/lib/proviso -perm /077 -o ! -user root | expect-status 1 grep .")
            try await expectScript(
                "wait_for_match oops sudo journalctl -t proviso; sudo journalctl -t proviso; sudo proviso log --system a",
                outputContains: "tester (user 4242) has asked", "started by tester")
            try await expectScript(
                "proviso task add --system b -- true", exitCode: 125, outputContains: "sudo")
            try await expectScript(
                "proviso task add b --allow self -- true", exitCode: 125,
                outputContains: "only for system tasks")
            try await expectScript(
                "proviso task add a -- echo mine; proviso start a", outputContains: "mine", "start --system a"
            )
        }
    }

    @Test func userWritablePathsAreRejectedAtAdd() async throws {
        try await withTestContainer {
            try await addSystemTasks()
            try await installPlugin("mine", "true")
            try await runScriptOrThrow(
                scriptFile("create-user-writable-programs"))
            for arguments in [
                "-- ~/true", "-- /opt/link", "-- /opt/script", "-- /opt/job", "--directory ~ -- true",
                "--directory /tmp -- true", "--env-file ~/env -- true",
                "--env PATH=/tmp/bin:/bin -- true", "--if 'command:true && ~tester/true' -- true",
                "--if 'command:cd /home/tester; ./true' -- true",
            ] {
                try await expectScript(
                    "\(add) a \(arguments)", exitCode: 125,
                    outputContains: arguments.contains("~tester")
                        ? "requires shell expansion" : "is not trusted")
            }
            try await expectScript(
                "\(add) a --if polkit:org.example.test.auth -- true", exitCode: 125,
                outputContains: "root always passes")
            try await expectScript(
                "\(add) a --if command:/mnt/disk/ready -- true", exitCode: 125,
                outputContains: "cannot be resolved")
            try await expectScript(
                "run-as-user root proviso task add --system a --if mine -- true", exitCode: 125,
                outputContains: "no condition 'mine'")
            try await expectScript(
                "PATH=~:$PATH run-as-user root proviso task add --system a -- ./true", exitCode: 125,
                outputContains: "cannot be resolved")
            try await expectScript(
                "cp /usr/local/bin/proviso .; sudo ./proviso task add --system a -- true",
                exitCode: 125, outputContains: "is not trusted")
            try await expectScript(
                "\(add) a -- sh ~/script --config=/tmp/c /dev/shm/x home/tester /etc/hosts /dev/null 2>&1 | grep -c warning",
                outputContains: "4")
        }
    }

    @Test func userWritablePathsAreRejectedAtEachStart() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                """
                sudo mkdir -p /opt/work /usr/local/share/proviso/plugins; echo A=1 | sudo tee /opt/env
                printf '#!/bin/sh\\ntouch /ran' | sudo install /dev/stdin /opt/program
                printf '#!/bin/sh' | sudo install /dev/stdin /usr/local/share/proviso/plugins/roots
                """)
            try await addSystemTasks(
                "a --allow active --directory /opt/work --env-file /opt/env --if roots -- /opt/program")
            for path in [
                "/etc/proviso/tasks/a.task", "/etc/proviso/tasks", "/etc/proviso", "/opt/program",
                "/opt/work", "/opt/env", "/opt", "/usr/local/share/proviso/plugins/roots",
            ] {
                try await expectScript("sudo chown tester \(path); proviso start a", exitCode: 125)
                try await expectScript(
                    "sudo chown root \(path); sudo chmod o+w \(path); sudo proviso start a", exitCode: 125,
                    outputContains: "not trusted")
                if path.hasPrefix("/etc") {
                    try await expectScript(
                        "sudo EDITOR='touch /ran' proviso task edit --system a", exitCode: 125,
                        outputContains: "not trusted")
                }
                try await runScriptOrThrow("sudo chmod o-w \(path)")
            }
            try await expectScript("test ! -e /ran; proviso start a; test -e /ran")
        }
    }

    @Test func failureIsReportedToCaller() async throws {
        try await withTestContainer {
            try await addSystemTasks("a --allow active -- sh -c 'exit 3'")
            try await expectScript("proviso log a", outputContains: "that you have started")
            try await expectScript("proviso start a", exitCode: 3, outputContains: "a failed with status 3")
        }
    }

    @Test func changesDuringWaitAreValidatedBeforeExecution() async throws {
        try await withTestContainer {
            // The check blocks while /hold exists, so that the mount cannot occur between its validation and its exec.
            let check =
                "test -e /hold || exit 1; touch /held; until test -e /mnt/.profile; do sleep 0.02; done; exit 1"
            try await runScriptOrThrow(
                """
                printf '#!/bin/sh\\n\(check)' | sudo install -D /dev/stdin /mnt/check; sudo install /bin/true /mnt/work
                echo 'touch /ran' | install /dev/stdin work; cp work check
                """)
            try await addSystemTasks(
                "a --allow active --wait 1h --if path:/mnt/.profile -- /mnt/work",
                "b --allow active --wait 1h --if command:/mnt/check --with interval=50ms -- true",
                "c --allow active --wait 1h --if path:/mnt/.profile -- touch /ran",
                "d --allow active -- sleep 1000")
            let starts = try ["a", "b", "c", "d"].map { try Shell("exec proviso start \($0)") }
            for start in starts.prefix(3) { try await start.wait(for: "waiting") }
            try await runScriptOrThrow(
                scriptFile("replace-files-during-wait"))
            for start in starts.prefix(3) { try await start.expectExit(code: 125) }
            #expect(starts[2].combinedOutput.contains("changed or removed"))
            try await expectScript("proviso cancel --system d; test ! -e /ran")
        }
    }

    @Test func outputAndReasonsRequireShowOutputAtRunAndQueryTime() async throws {
        try await withTestContainer(.dunst) {
            try await addSystemTasks(
                "a --allow active --retry 1 --retry-delay 1ms --while 'command:echo secret; test ! -e /stop' --with interval=20ms -- sh -c 'echo secret; echo secret >&2; touch /stop; sleep 1000'",
                "b --allow active -- sh -c 'echo secret; exit 3'")

            let redactedResult = try await Shell(
                scriptFile("output-and-reasons-require-show-output-at-run-and-query-time")
            ).waitForExit()
            let text = redactedResult.output + redactedResult.errorOutput
            #expect(
                !text.contains("secret") && text.hasPrefix("76\n") && text.contains("b failed")
                    && text.contains("attempt 1 failed"))
            try await runScriptOrThrow(
                "for n in a b; do echo show-output | sudo tee -a /etc/proviso/tasks/$n.task; done")
            try await expectScript(
                "(\(scriptFile("print-all-user-visible-output"))) 2>&1 | expect-status 1 grep secret")
            try await expectScript("proviso start b", exitCode: 3, outputContains: "secret")
            try await expectScript("proviso log b --output | grep secret")
            // The notification listener is a separate process, so it may post after `start` has exited.
            try await runScriptOrThrow("wait_for_notification secret")
            try await expectScript("run-as-user otheruser proviso log --system b --output", exitCode: 1)
            try await expectScript(
                "sudo sed -i /show-output/d /etc/proviso/tasks/b.task; proviso log b --output", exitCode: 1)
        }
    }

    @Test func allOutputIsForwardedAndStalledReaderDoesNotBlockWork() async throws {
        try await withTestContainer {
            try await addSystemTasks("a --allow active --show-output -- sh -c 'seq 1000000; touch /done'")
            try await expectScript("proviso start a | cmp - <(seq 1000000); sudo rm /done")
            try await expectScript(
                "proviso start a | { wait-until test -e /done; cat >/dev/null; }",
                outputContains: "output is omitted")
        }
    }

    @Test func disconnectCancelsWaitingRunAndDetachesFromRunningRun() async throws {
        try await withTestContainer {
            try await addSystemTasks("a --allow active --wait forever --if path:/go -- sleep 1000")
            let waitForRunExit = "wait-until sh -c '! pgrep -f \"^proviso from-request\"'"
            for disconnectCommand in [
                "pkill -KILL -f '^proviso start'", "sudo systemctl kill -s KILL proviso-tasks",
                "sudo systemctl stop proviso-tasks",
            ] {
                try await runScriptOrThrow("sudo rm -f /go")
                let waiting = try Shell("proviso start a || exit")
                try await waiting.wait(for: "waiting for path:/go")
                try await expectScript(
                    "\(disconnectCommand); \(waitForRunExit); proviso log a --limit 1",
                    outputContains: "cancelled", "client disconnected")
                let running = try Shell("sudo touch /go; proviso start a || exit")
                try await runScriptOrThrow("wait_for_sleep_count 1; \(disconnectCommand)")
                #expect(try await running.waitForExit().code != 0)
                try await expectScript(
                    "sudo pkill -KILL -x polkitd; proviso status a", outputContains: "running")
                try await expectScript(
                    "sudo pkill -f '^sleep 1000'; \(waitForRunExit); proviso log a --limit 1",
                    outputContains: "killed by signal 15")
            }
            let session = try Shell("exec run-in-pty proviso start a")
            try await runScriptOrThrow("wait_for_sleep_count 1")
            try session.writeInput("\u{3}")
            try await session.expectExit(code: 130)
            try await expectScript(
                "expect-status 1 pgrep -f '^sleep 1000'; proviso log a --limit 1", outputContains: "cancelled"
            )
        }
    }

    @Test func killedRunProcessTerminatesWorkAndIsReported() async throws {
        try await withTestContainer {
            try await addSystemTasks("a --allow active -- sleep 1000")
            let start = try Shell("exec proviso start a")
            try await runScriptOrThrow("wait_for_sleep_count 1; sudo pkill -KILL -f '^proviso from-request'")
            try await start.expectExit(code: 125, outputContains: ["process has terminated"])
            try await expectScript("wait_for_sleep_count 0; proviso log a", outputContains: "interrupted")
        }
    }

    @Test func idleExitLosesNoCall() async throws {
        try await withTestContainer {
            try await addSystemTasks("a --allow active -- true")
            try await runScriptOrThrow(
                "sudo sed -i 's/serve --system/& --idle 20ms/' /usr/local/lib/systemd/system/proviso-tasks.service; sudo systemctl daemon-reload"
            )
            try await expectScript(
                "for i in $(seq 10 40); do proviso start a; sleep 0.0$i; done; wait-until expect-failure systemctl is-active proviso-tasks"
            )
        }
    }
}
