import Glibc
import TestSupport
import Testing

@Suite(.requiresContainer)
struct LockTests {
    let sleepCommand: String = "sh -c 'echo started; exec sleep 1000'"

    private func startLockHolder(_ gate: String, prefix: String = "") async throws -> Shell {
        let holder = try Shell("exec \(prefix) /run/test/bin/proviso run \(gate) -- \(sleepCommand)")
        try await holder.wait(for: "started")
        return holder
    }

    @Test func lockIsIndependentOfEnvironmentAndReportsHolder() async throws {
        try await withTestContainer {
            let holder = try await startLockHolder("--lock backup")
            try await expectScript(
                "wait_for_match sleep proviso check --lock backup; env -i /run/test/bin/proviso run --lock Backup -- true",
                exitCode: 75, outputContains: "held by sleep (pid")
            try await expectScript(
                "HOME=/tmp XDG_STATE_HOME=/tmp XDG_RUNTIME_DIR=/tmp proviso check --lock backup", exitCode: 1)
            for sandbox in [
                "ProtectHome=yes", "ProtectHome=tmpfs", "ProtectSystem=strict -p ProtectHome=read-only",
                "InaccessiblePaths=/dev/shm", "PrivateTmp=yes -p PrivateNetwork=yes",
            ] {
                let run = "sudo systemd-run -qPG --wait --uid tester -p \(sandbox) /run/test/bin/proviso run"
                try await expectScript(
                    "\(run) --lock other -- true; \(run) --lock backup -- true", exitCode: 75,
                    outputContains: "held by sleep"
                )
            }
            try await expectWaitThenRun("--lock backup", reason: "held by", until: "kill \(holder.pid)")
            try await expectScript("find ~ ! -type f ! -type d | expect-status 1 grep .")
        }
    }

    @Test func lockSurvivesSharedMemoryCleanup() async throws {
        try await withTestContainer {
            let first = try await startLockHolder("--lock a")
            let second = try Shell("exec proviso run --lock a --wait 1h -- echo RAN")
            try await second.wait(for: "waiting")
            try await expectScript(
                "rm -r /dev/shm/proviso-*; proviso check --lock a", exitCode: 1, outputContains: "held by")
            first.send(SIGTERM)
            try await second.expectExit(outputContains: ["RAN"])
        }
    }

    @Test func lockWorksWithoutHomeAndIgnoresForeignDirectory() async throws {
        try await withTestContainer {
            let holder = try await startLockHolder("--lock a", prefix: "sudo -u nobody")
            try await expectScript(
                "sudo -u nobody /run/test/bin/proviso run --lock a -- true", exitCode: 75,
                outputContains: "held by")
            try await expectScript(
                scriptFile("lock-works-without-home-and-ignores-foreign-directory"),
                outputContains: "\n0\n")
            withExtendedLifetime(holder) {}
        }
    }

    @Test func lockLifetimeMatchesCommandProcess() async throws {
        try await withTestContainer {
            try await expectScript(
                "proviso run --lock a -- sh -c 'setsid sleep 999 &'; proviso check --lock a")
            let holder = try await startLockHolder("--lock a")
            holder.send(SIGKILL)
            try await holder.waitForExit()
            try await expectScript("proviso check --lock a --wait 1s", exitCode: 1)
            try await expectWaitThenRun("--lock a", reason: "held by", until: "pkill -f '^sleep 1000'")
        }
    }

    @Test func waitersAcquireInOrderAndBlockedWaitersAreSkipped() async throws {
        try await withTestContainer {
            let first = try await startLockHolder("--lock a")
            var waiters: [Shell] = []
            for index in 0..<10 {
                waiters.append(
                    try Shell(
                        "exec \(index % 2 == 0 ? "" : "proviso run --name outer --") proviso run --lock a --wait 1h \(index == 1 ? "--if path:late" : "") -- sh -c 'echo \(index) >>order'"
                    ))
                try await waiters[index].wait(for: "waiting")
            }
            waiters[0].send(SIGSTOP)
            waiters[4].send(SIGKILL)
            first.send(SIGTERM)
            try await waiters[9].expectExit()
            waiters[0].send(SIGCONT)
            try await waiters[0].expectExit()
            try await runScriptOrThrow("touch late")
            try await waiters[1].expectExit()
            #expect(try await runScriptOrThrow("xargs <order") == "2 3 5 6 7 8 9 0 1\n")
        }
    }

    @Test func twoHundredContendersWithRandomSignalsNeverOverlap() async throws {
        try await withTestContainer {
            // The kernel holds the flock on `inside` until the last process of the work exits, for any reason.
            try await expectScript(
                scriptFile("two-hundred-contenders-with-random-signals-never-overlap"))
        }
    }

    @Test func polkitRuleRemovedDuringLockWaitRefusesRun() async throws {
        try await withTestContainer {
            let first = try await startLockHolder("--lock a")
            let rule = "/etc/polkit-1/rules.d/test.rules"
            let gate = "--if polkit:org.example.test.no"
            try await runScriptOrThrow(
                "echo 'polkit.addRule(function () { return polkit.Result.YES; });' | sudo tee \(rule); wait-until proviso check \(gate)"
            )
            let second = try Shell("exec proviso run --lock a --wait 1h \(gate) -- touch ran")
            try await second.wait(for: "waiting")
            try await runScriptOrThrow(
                "kill -STOP \(second.pid); sudo rm \(rule); wait-until sh -c '! proviso check \(gate)'; kill \(first.pid)"
            )
            try await first.waitForExit()
            second.send(SIGCONT)
            try await second.expectExit(code: 77)
        }
    }
}
