import TestSupport
import Testing

/// The processes and systemd units of a task's work.
@Suite(.requiresContainer)
struct TaskProcessTests {
    /// Compares only signals 1 to 28, because `make` leaves glibc's two internal signals ignored in its children.
    @Test func workHasSameProcessStateFromUnitAndManualStart() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("work-has-same-process-state-from-unit-and-manual-start"))
        }
    }

    @Test func daemonSurvivesSuccessButNotFailure() async throws {
        try await withTestContainer {
            try await addSystemTasks("system --allow active -- bindfs /etc /mnt")
            try await runScriptOrThrow(
                scriptFile("daemon-survives-success-but-not-failure"))
        }
    }

    @Test func stopTimeoutExceedsGracePeriod() async throws {
        try await withTestContainer {
            try await expectScript(
                """
                proviso task add a --every daily --while path:. --grace 5m -- true
                systemctl --user show -P TimeoutStopUSec proviso-task-a
                """, outputContains: "6min 30s")
        }
    }

    @Test func systemdStartLimitStopsNoTask() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("systemd-start-limit-stops-no-task"))
        }
    }

    @Test func concurrentAddAndRemoveSucceed() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("concurrent-add-and-remove-succeed"))
        }
    }

    @Test func needrestartExemptsTaskServices() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("needrestart-exempts-task-services"),
                outputContains: "exempt: proviso-task-a.service\n")
        }
    }

    @Test func commandWithKilledSupervisorIsListedAndCancellable() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("command-with-killed-supervisor-is-listed-and-cancellable"))
        }
    }

    @Test func checkNeverHoldsTestedLock() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("check-never-holds-tested-lock"))
        }
    }

    @Test func inhibitorIsAcquiredBeforeWorkStarts() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "for i in $(seq 30); do proviso run --keep-awake -- systemd-inhibit --list | grep Proviso; done"
            )
        }
    }
}
