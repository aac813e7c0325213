import TestSupport
import Testing

/// Triggers of tasks under the real systemd.
@Suite(.requiresContainer)
struct TaskTriggerTests {
    @Test func firingDuringManualStartIsQueued() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("firing-during-manual-start-is-queued"))
        }
    }

    @Test func eachFiringUsesCurrentManagerEnvironment() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("each-firing-uses-current-manager-environment"))
        }
    }

    @Test func polledTriggerIsEvaluatedImmediatelyAfterWorkExits() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                """
                touch go; proviso task add a --whenever 'command:test -e go' --with interval=1h --settle 0 -- rm go
                wait-until test ! -e go; wait_for_armed_trigger a
                """)
        }
    }

    @Test func triggerSurvivesGroupSignalAndInvalidTaskFile() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("trigger-survives-group-signal-and-invalid-task-file"))
        }
    }

    @Test func triggerWithUnknownConditionIsListedAsBroken() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "proviso task add a --whenever command:nosuchprogram -- true; wait_for_task_state broken a"
            )
        }
    }
}
