import TestSupport
import Testing

/// Retries, the time limit and success statuses.
@Suite(.timeLimit(.minutes(5)))
struct AttemptOptionTests {
    let runWithRetries: String = "proviso run --name a --retry 2 --retry-delay 10ms"

    @Test func singleRecordListsAllAttempts() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                "\(runWithRetries) -- sh -c 'echo >>n; test $(wc -l <n) = 3'; proviso log a; proviso log | wc -l",
                outputContains: "attempt 1 failed: the command exited with status 1; trying again in 10ms",
                "trying again in 20ms",
                "attempt 3, ", ": it succeeded\n2\n")
        }
    }

    @Test(arguments: [
        ("exit 3", 3, 3), ("exit 127", 127, 1), ("exit 126", 126, 1), ("kill -SEGV $$", 139, 3),
        ("rm ok; exit 5", 5, 1), ("exit 24", 0, 1),
    ])
    func onlyRetryableFailuresAreRetried(script: String, code: Int32, attemptCount: Int) async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                "touch ok; expect-status \(code) \(runWithRetries) --if path:ok --success-status '23, 24' -- sh -c 'echo >>n; \(script)'; echo \"[$(wc -l <n)]\"",
                outputContains: "[\(attemptCount)]")
        }
    }

    @Test func lostConditionIsAwaitedWithLockReleased() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("lost-condition-is-awaited-with-lock-released"),
                outputContains: "attempt 1 failed: path:ok")
        }
    }

    @Test(
        arguments: ["kill $!", "proviso cancel a"],
        ["trap \"exit 1\" TERM; touch started; while :; do sleep 0.05; done", "touch started; false"])
    func terminationRequestIsNotRetried(terminationCommand: String, script: String) async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("termination-request-is-not-retried", script, terminationCommand))
        }
    }

    @Test func timeLimitTerminatesProcessTreeAndExcludesPauses() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                "expect-status 124 proviso run --time-limit 300ms -- sh -c 'sleep 1000 & echo $! >job'; test ! -e /proc/$(cat job)",
                outputContains: "stopped: it ran for longer than 300ms")
            try await environment.expectScript(
                scriptFile("time-limit-terminates-process-tree-and-excludes-pauses"))
        }
    }

    @Test(arguments: [
        ("--retry many", "from 0 to 1000"), ("--retry-delay 1s", "without --retry"),
        ("--time-limit 0", "leave it out"),
        ("--success-status 1,,2", "from 0 to 255"), ("--settle 1s", "without --whenever"),
        ("--whenever path:/ --wait 1h", "remove it"),
        ("--whenever confirm:Go?", "may prompt"), ("--whenever path:/no --if nope", "no condition 'nope'"),
    ])
    func usageErrorsReportRemedy(arguments: String, expectedMessage: String) async throws {
        try await CLITestEnvironment.withInstance {
            try await $0.expectScript(
                "proviso run \(arguments) -- true", exitCode: 125, outputContains: expectedMessage)
        }
    }
}
