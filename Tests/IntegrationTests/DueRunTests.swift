import TestSupport
import Testing

/// A due run of a task under the real systemd, across logouts, kills and edits.
@Suite(.requiresContainer)
struct DueRunTests {

    @Test func scheduledRunWaitsOnlyForNetworkConditions() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("scheduled-run-waits-only-for-network-conditions"))
        }
    }

    @Test func waitingRunResumesAfterLogoutAndRunsOnce() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("waiting-run-resumes-after-logout-and-runs-once"))
        }
    }

    @Test func systemTaskResumesAtBoot() async throws {
        try await withTestContainer {
            try await addSystemTasks("a --every daily --if path:/run/mains -- touch /run/ran")
            try await runScriptOrThrow(
                scriptFile("system-task-resumes-at-boot"))
        }
    }

    @Test func zeroExitAtLogoutIsInterruptedAndRepeatedOnlyWithRetry() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("zero-exit-at-logout-is-interrupted-and-repeated-only-with-retry"),
                outputContains: "interrupted", "once")
        }
    }

    @Test func killedServiceResumesImmediately() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("killed-service-resumes-immediately"))
        }
    }

    @Test func occurrenceDuringRunIsDroppedAndCancelStartsNoRun() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("occurrence-during-run-is-dropped-and-cancel-starts-no-run"))
        }
    }

    @Test func waitingRunReloadsEditedTaskFile() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("waiting-run-reloads-edited-task-file"))
        }
    }

    @Test func newScheduleIgnoresOccurrencesBeforeEdit() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("new-schedule-ignores-occurrences-before-edit"))
        }
    }

    @Test func disablingTaskStopsRetries() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("disabling-task-stops-retries"))
        }
    }

    @Test func promptIsDeferredWhileScreenIsLockedAndRepeatedAfterTimeout() async throws {
        try await withTestContainer(.dunst) {
            try await runScriptOrThrow(
                scriptFile("prompt-is-deferred-while-screen-is-locked-and-repeated-after-timeout"))
        }
    }
}
