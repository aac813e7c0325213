import Glibc
import Proviso
import TestSupport

enum TaskBenchmarks {
    /// Each command runs `true` as root without authentication, and returns when `true` has exited.
    @Sendable static func measureSystemTasks() async throws {
        try await runScriptOrThrow(
            """
            run-as-user root make --silent -C $PROVISO_PROJECT -o .build/release/proviso install
            sudo proviso task add --system noop --allow active -- true
            printf '[Unit]\\nStartLimitIntervalSec=0\\n[Service]\\nType=oneshot\\nExecStart=true\\n' | sudo tee /etc/systemd/system/noop.service
            sudo tee /etc/polkit-1/rules.d/50-noop.rules <<'END'
            polkit.addRule(function (action, subject) {
                var isBenchmark = action.lookup("unit") == "noop.service" || action.lookup("program") == "/usr/bin/true";
                if (isBenchmark && subject.active) return polkit.Result.YES;
            });
            END
            sudo systemctl daemon-reload; sudo systemctl restart polkit
            """)
        for baselineCommand in ["systemctl start noop", "pkexec /usr/bin/true"] {
            try await BenchmarkHarness.compareSamples("A system task, and `\(baselineCommand)`", rounds: 101)
            {
                try BenchmarkHarness.measureProcess("proviso start noop")
            } with: {
                try BenchmarkHarness.measureProcess(baselineCommand)
            }
        }
        try await BenchmarkHarness.compareSamples(
            "A system task with service activation, and `systemctl start noop`", rounds: 4
        ) {
            try await runScriptOrThrow("sudo systemctl stop proviso-tasks")
            return try BenchmarkHarness.measureProcess("proviso start noop")
        } with: {
            try BenchmarkHarness.measureProcess("systemctl start noop")
        }
        try await runScriptOrThrow(
            "run-as-user root make --silent -C $PROVISO_PROJECT uninstall; sudo rm -r /etc/proviso /etc/polkit-1/rules.d/50-noop.rules"
        )
    }

    @Sendable static func measureUserTasks() async throws {
        try await runScriptOrThrow("proviso task add minimal -- true")
        try await BenchmarkHarness.compareSamples("`start`, and the equivalent `run`", rounds: 101) {
            try BenchmarkHarness.measureProcess("proviso start minimal")
        } with: {
            try BenchmarkHarness.measureProcess(
                "proviso run --name minimal --lock minimal --keep-output --notify failure -- /bin/sh -c"
                    .split(
                        separator: " "
                    ).map(String.init) + ["exec true"])
        }
        try await runScriptOrThrow(
            """
            for i in $(seq 100); do printf 'every daily\\nstale 3d\\nrun true\\n' >.config/proviso/tasks/t$i.task; done
            for i in $(seq 100); do proviso task enable t$i; for run in $(seq 10); do proviso start t$i; done; done
            """)
        try await BenchmarkHarness.compareSamples(
            "`task list` with 100 enabled tasks, and `systemctl list-timers`", rounds: 21
        ) {
            try BenchmarkHarness.measureProcess("proviso task list")
        } with: {
            try BenchmarkHarness.measureProcess("systemctl --user list-timers")
        }
        let source = "head -c 1G /dev/zero"
        let sink = "cat >/dev/null"
        try await BenchmarkHarness.compareSamples(
            "1 GiB through `--keep-output`, and through `cat`", rounds: 3
        ) {
            try BenchmarkHarness.measureProcess([
                "sh", "-c", "proviso run --name minimal --keep-output -- \(source) | \(sink)",
            ])
        } with: {
            try BenchmarkHarness.measureProcess(["sh", "-c", "\(source) | cat | \(sink)"])
        }
        for size in ["1M", "1G"] {
            let run = try Shell(
                "exec proviso run --name minimal --keep-output -- sh -c 'head -c \(size) /dev/zero; echo DONE >&2; sleep 1' >/dev/null"
            )
            try await run.wait(for: "DONE")
            BenchmarkHarness.printLine(
                "Peak resident memory after \(size)iB through `--keep-output`: \(try BenchmarkHarness.readStatusField("VmHWM", of: run.pid)) KiB"
            )
            _ = try await run.waitForExit()
        }
        let trigger = try Shell("exec proviso run --name minimal --whenever mounted:/mnt -- true")
        try await trigger.wait(for: "waiting")
        try await Task.sleep(for: .seconds(1))
        let initialSwitchCount = try BenchmarkHarness.readStatusField(
            "voluntary_ctxt_switches", of: trigger.pid)
        try await Task.sleep(for: .seconds(10))
        let wakeupCount =
            try BenchmarkHarness.readStatusField("voluntary_ctxt_switches", of: trigger.pid)
            - initialSwitchCount
        BenchmarkHarness.printLine("A trigger that waits for 10 s: \(wakeupCount) wakeups")
        trigger.send(SIGTERM)
        _ = try await trigger.waitForExit()
        try await measureIdleTasks()
    }

    /// Measures the overhead of the 100 enabled tasks while none of them is due.
    private static func measureIdleTasks() async throws {
        try await BenchmarkHarness.compareSamples(
            "CPU time of a login with 100 tasks: Proviso, and the entire user manager", rounds: 3,
            unit: "ms"
        ) {
            try await measureLogin(of: "/app.slice")
        } with: {
            try await measureLogin(of: "")
        }
        let managerPID = try await readNumber("systemctl show -P MainPID user@$UID")
        let initialSwitchCount = try BenchmarkHarness.readStatusField(
            "voluntary_ctxt_switches", of: Int32(managerPID))
        try await Task.sleep(for: .seconds(10))
        let wakeupCount =
            try BenchmarkHarness.readStatusField("voluntary_ctxt_switches", of: Int32(managerPID))
            - initialSwitchCount
        let processCount = try await readNumber("pgrep -c -x proviso || true")
        BenchmarkHarness.printLine(
            "100 tasks that are not due, for 10 s: \(processCount) processes, \(wakeupCount) wakeups of systemd"
        )
    }

    /// Restarts the user's service manager, and returns the CPU time of its cgroup `subgroup` in milliseconds.
    private static func measureLogin(of subgroup: String) async throws -> Double {
        let microseconds = try await readNumber(
            """
            sudo systemctl reset-failed user@$UID; sudo systemctl restart user@$UID
            systemctl --user is-system-running --wait >/dev/null || true
            test "$(systemctl --user list-timers --no-legend 'proviso-task-*' | wc -l)" = 100
            group=$(systemctl show -P ControlGroup user@$UID)
            awk '$1 == "usage_usec" { print $2 }' "/sys/fs/cgroup$group\(subgroup)/cpu.stat"
            """)
        return Double(microseconds) / 1000
    }

    private static func readNumber(_ script: String) async throws -> Int {
        let output = try await runScriptOrThrow(script)
        guard let number = Int(output.filter { !$0.isWhitespace }) else {
            throw ProvisoError(.failed, "expected a number from `\(script)`, but got: \(output)")
        }
        return number
    }
}
