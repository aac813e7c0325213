import TestSupport
import Testing

/// Supervision of a command and its descendants, in each `LaunchEnvironment`.
@Suite(.requiresContainer)
struct ProcessSupervisionTests {
    let processTree: String = "sh \(projectDirectory)/Tests/Fixtures/process_tree.sh"
    /// A command whose child appends to the file `ticks` continuously.
    let tickingCommand: String = "sh -c 'while :; do echo >>ticks; sleep 0.01; done & wait'"

    @Test(arguments: LaunchEnvironment.allCases)
    func lossOrCancelTerminatesProcessTree(environment: LaunchEnvironment) async throws {
        try await withTestContainer(.none, environment) {
            for (terminationCommand, code, text) in [
                ("rm ok", 76, "stopped: path:ok"), ("proviso cancel job", 143, "cancelled"),
            ] {
                let job = try await environment.start(
                    "--name job --lock job --while path:ok -- \(processTree)")
                try await expectScript(
                    "wait_for_process_tree; rm started; proviso status", outputContains: "running")
                try await expectScript(
                    "grep proviso- /proc/$(pgrep ssh-agent)/cgroup",
                    exitCode: environment.hasControlGroup ? 0 : 1)
                try await expectScript(
                    "\(terminationCommand); wait-for-run-exit", exitCode: Int32(code), outputContains: text)
                try await expectScript("expect-no-work-left; proviso check --lock job")
                withExtendedLifetime(job) {}
            }
        }
    }

    @Test(arguments: LaunchEnvironment.allCases, ["TERM", "KILL"])
    func monitoredWorkExitsBeforeLockReleaseWhenProvisoIsKilled(
        environment: LaunchEnvironment, signal: String
    )
        async throws
    {
        try await withTestContainer(.none, environment, signal) {
            let job = try await environment.start("--lock k --while path:ok -- \(processTree)")
            try await expectScript(
                """
                wait_for_process_tree; pkill -\(signal) proviso
                proviso run --lock k --wait 1m -- sh -c '! pgrep -r S,R,T,D -f "^(sleep 100|ssh-agent)"'
                """)
            try await expectScript("wait-until expect-no-work-left")
            withExtendedLifetime(job) {}
        }
    }

    @Test(arguments: LaunchEnvironment.allCases)
    func backgroundJobsAreAwaitedAndDaemonsAreReleased(environment: LaunchEnvironment) async throws {
        try await withTestContainer(.none, environment) {
            let work =
                "--name job --lock k --while path:ok -- sh -c 'sleep 1001 & (sleep 0.2; exec setsid sleep 1002) & exit 3'"
            var job = try await environment.start(work)
            try await expectScript(
                "wait-until sh -c 'proviso status | grep \"jobs: sleep (pid [0-9]*)$\"'; proviso check --lock k",
                exitCode: 1)
            try await expectScript("rm ok; wait-for-run-exit", exitCode: 76)
            try await runScriptOrThrow("expect-no-work-left")
            job = try await environment.start(work)
            try await expectScript(
                "wait-until grep background out; pkill -f '^sleep 1001'; wait-for-run-exit", exitCode: 3)
            try await expectScript(
                "wait_for_sleep_count 1; proviso check --lock k; expect-status 1 grep proviso- /proc/$(pgrep -f '^sleep 1002')/cgroup"
            )
            withExtendedLifetime(job) {}
        }
    }

    @Test(arguments: LaunchEnvironment.allCases)
    func pausePersistsAcrossNonTerminatingSignals(environment: LaunchEnvironment) async throws {
        try await withTestContainer(.none, environment) {
            let job = try await environment.start(
                "--name job --while path:ok --on-loss pause -- env --ignore-signal=HUP \(tickingCommand)")
            try await expectScript(
                "wait-until test -e ticks; rm ok; wait-until grep paused: out; expect_ticks_stopped")
            try await expectScript("wait_for_match 'paused.*path:ok' proviso status")
            let pkillOptions = environment.hasControlGroup ? "-f" : "-o -f"
            try await expectScript(
                scriptFile("pause-persists-across-non-terminating-signals", pkillOptions))
            try await expectScript("touch ok; wait_for_tick; wait-until grep continuing out")
            try await expectScript(
                "rm ok; wait_for_match_count 2 paused: cat out; kill $(cat pid); wait-for-run-exit",
                exitCode: 143)
            try await expectScript(
                "expect_ticks_stopped; proviso log job", outputContains: "unmet     path:ok")
            withExtendedLifetime(job) {}
        }
    }

    @Test(arguments: [LaunchEnvironment.login, .userUnit])
    func workIgnoringSIGTERMIsKilledAfterGracePeriod(environment: LaunchEnvironment) async throws {
        try await withTestContainer(.none, environment) {
            let job = try await environment.start(
                "--grace 1s --while path:ok -- env --ignore-signal=TERM \(processTree)")
            try await expectScript("wait_for_process_tree; rm ok; wait-for-run-exit", exitCode: 76)
            try await expectScript("expect-no-work-left")
            withExtendedLifetime(job) {}
        }
    }

    @Test(arguments: [LaunchEnvironment.login, .userUnit])
    func supervisionSurvivesSubreaperDeath(environment: LaunchEnvironment) async throws {
        try await withTestContainer(.none, environment) {
            let job = try await environment.start("--lock k --while path:ok -- \(processTree)")
            try await expectScript(
                "wait_for_process_tree; pkill -KILL Proviso-keeper; wait-until expect-failure pgrep Proviso-keeper; proviso check --lock k",
                exitCode: 1)
            try await expectScript("wait_for_sleep_count 3; rm ok; wait-for-run-exit", exitCode: 76)
            try await expectScript("expect-no-work-left")
            withExtendedLifetime(job) {}
        }
    }

    @Test func pauseDoesNotConsumeDaemonizeTimeout() async throws {
        try await withTestContainer {
            let job = try await LaunchEnvironment.login.start(
                "--while path:ok --on-loss pause -- sh -c '(rm ok; sleep 0.3; exec setsid sleep 1001) &'")
            try await expectScript("wait-until grep paused: out; sleep 1.5; touch ok; wait-for-run-exit")
            withExtendedLifetime(job) {}
        }
    }

    @Test func cgroupPausesWorkRunThroughSudo() async throws {
        try await withTestContainer {
            let job = try await LaunchEnvironment.userUnit.start(
                "--grace 1s --while path:ok --on-loss pause -- sudo \(tickingCommand)")
            try await expectScript(
                "wait-until test -e ticks; rm ok; wait-until grep paused: out; expect_ticks_stopped")
            try await expectScript(
                scriptFile("cgroup-pauses-work-run-through-sudo")
            )
            withExtendedLifetime(job) {}
        }
    }

    @Test(arguments: ["stop", "pause"])
    func unsignallableWorkIsReportedAndRetainsLocks(response: String) async throws {
        try await withTestContainer(.none, response) {
            let job = try await LaunchEnvironment.login.start(
                "--name job --lock k --grace 100ms --while path:ok --on-loss \(response) -- run-as-user root sleep 1001"
            )
            try await expectScript(
                scriptFile("unsignallable-work-is-reported-and-retains-locks"),
                exitCode: 1, outputContains: "cannot \(response) sleep (pid", "another user")
            try await expectScript(
                "expect-status 1 grep -e paused: -e stopped: out; sudo pkill -f '^sleep 1001'; wait-until test -s status"
            )
            withExtendedLifetime(job) {}
        }
    }

    @Test func workMovedToAnotherCgroupIsStillSupervised() async throws {
        try await withTestContainer {
            let job = try await LaunchEnvironment.userUnit.start(
                "--while path:ok --on-loss pause -- systemd-run --user -q --scope \(tickingCommand)")
            try await expectScript(
                "wait-until test -e ticks; rm ok; wait-until grep paused: out; expect_ticks_stopped")
            try await expectScript(
                "touch ok; wait_for_tick; kill -KILL $(cat pid); wait-until sh -c '! pgrep -f \"^sh -c while\"'"
            )
            withExtendedLifetime(job) {}
        }
    }

    @Test func linkBecomingMeteredStopsWork() async throws {
        try await withTestContainer {
            try await runScriptOrThrow("configure-network managed 1")
            try await expectStopOnLoss(
                "--while-not metered", reason: "the connection is metered",
                after: "configure-network metered 1 yes")
        }
    }

    @Test(arguments: [
        "control-daemon start upower; configure-network managed 1",
        "control-daemon start networkd; configure-network static 1",
    ])
    func waitingAndMonitoringCauseNoWakeups(setupScript: String) async throws {
        try await withTestContainer(.none, setupScript) {
            try await runScriptOrThrow("set-power-supply unplug; \(setupScript)")
            let holder = try Shell(
                "exec proviso run --name a --lock a --while online --while-not ac-power -- sh -c 'echo started; exec sleep 1000'"
            )
            try await holder.wait(for: "started")
            let runs = try [
                "--if ac-power --if online --if metered --if link:vpn --if idle --if mounted:/mnt --if path:/opt/x --if time:Mon --if waited:1h --unless process:sleep --if polkit:org.example.test.yes",
                "",
            ].map { try Shell("exec proviso run --wait 1h \($0) --lock a -- true") }
            for run in runs { try await run.wait(for: "waiting") }

            try await expectScript(
                "wait-until expect-no-wakeups '^proviso|^Proviso-'")
            withExtendedLifetime((runs, holder)) {}
        }
    }
}
