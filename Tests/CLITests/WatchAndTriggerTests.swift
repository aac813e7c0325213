import TestSupport
import Testing

/// `--whenever` and `proviso watch`.
@Suite(.timeLimit(.minutes(5)))
struct WatchAndTriggerTests {

    @Test func triggerFiresAtStartAndOnEachRisingEdge() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("trigger-fires-at-start-and-on-each-rising-edge"), exitCode: 143)
        }
    }

    @Test func blockedFiringStaysPendingWhileTriggerIsSatisfied() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("blocked-firing-stays-pending-while-trigger-is-satisfied"))
        }
    }

    @Test func watchPrintsOneLinePerVerdict() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("watch-prints-one-line-per-verdict"), outputContains: "unmet satisfied unmet\n",
                #""verdict":"unmet"}"#)
            try await environment.expectScript("proviso watch", exitCode: 255, outputContains: "no condition")
        }
    }

    @Test func firingIsNotRetriedAfterTriggerBecomesUnmet() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("firing-is-not-retried-after-trigger-becomes-unmet"))
        }
    }

    @Test func triggerSurvivesExitCode130() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("trigger-survives-exit-code-130"), exitCode: 143)
        }
    }

    @Test func pluginExclusionDoesNotAffectTrigger() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("plugin-exclusion-does-not-affect-trigger"))
        }
    }
}
