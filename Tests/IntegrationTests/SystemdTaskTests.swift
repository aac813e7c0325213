import TestSupport
import Testing

/// Tasks under the user's real systemd.
@Suite(.requiresContainer)
struct SystemdTaskTests {
    @Test func documentedBackupRunsFromTimerPausesAndReportsFailure() async throws {
        try await withTestContainer(.dunst) {
            let add = try #require(try codeBlocks("sh", in: "docs/tasks.md").first)
            try await runScriptOrThrow(
                scriptFile("create-restic-repository"))
            try await expectScript(
                add, outputContains: "Enabled proviso-task-backup.timer", "The next run is at",
                "enable-linger")
            // restic reads its password from a FIFO, so it blocks until the test writes to it.
            try await expectScript(
                scriptFile("backup-pauses-on-battery-and-succeeds"), outputContains: "snapshot", "saved")
            let monitor = try Shell("exec dbus-monitor member=Notify")
            try await monitor.wait(for: "NameLost")
            try await runScriptOrThrow(
                "sed -i '$d; s/repo$/wrong/' .config/restic/env; EDITOR='sed -i /^retry/d' proviso task edit backup; proviso task enable backup"
            )
            try await monitor.wait(for: "backup failed")
            try await monitor.wait(for: "/home/tester/wrong")
            try await expectScript(
                scriptFile("removing-backup-deletes-units")
            )
        }
    }

    @Test func timersAndTriggersSurviveLogoutAndMissedRunExecutes() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("timers-and-triggers-survive-logout-and-missed-run-executes"),
                outputContains: #"(100% "$x" \)"#, "disk watching", "nightly scheduled")
        }
    }

    @Test func blockedRunIsNotFailureAndNotificationIsSpooled() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                scriptFile("blocked-run-is-not-failure-and-notification-is-spooled"),
                outputContains: "broken failed", "&lt;b&gt;&amp;")
            try await expectScript(
                "proviso task add odd --every 'some days' -- true", exitCode: 125,
                outputContains: "invalid schedule")
        }
    }

    @Test func eachFiringReloadsEnvironmentFile() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("each-firing-reloads-environment-file"))
        }
    }

    @Test func manualEditTakesEffectOnNextRun() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("manual-edit-takes-effect-on-next-run"), outputContains: "b broken",
                "has been edited", "b manual")
        }
    }

    @Test func taskWaitsForWorkingDirectoryMountAndDoesNotKeepItBusy() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("task-waits-for-working-directory-mount-and-does-not-keep-it-busy"))
            try await expectScript(
                "proviso task add c --directory gone --unless path:no -- true; proviso start c",
                exitCode: 125,
                outputContains: "enter /home/tester/gone")
        }
    }

    @Test func editTakesEffectAfterTriggeredWorkFinishes() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("edit-takes-effect-after-triggered-work-finishes"),
                outputContains: "runs: a succeeded\n")
        }
    }

    @Test func repairingDisabledTaskDoesNotEnableIt() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("repairing-disabled-task-does-not-enable-it"), outputContains: "not enabled",
                "a disabled")
        }
    }

    @Test func notificationOfTaskWithoutUnitsIsSpooled() async throws {
        try await withTestContainer(.dunst) {
            try await runScriptOrThrow(
                scriptFile("notification-of-task-without-units-is-spooled"))
        }
    }

    @Test func taskWithStoppedUnitsIsListedAsBroken() async throws {
        try await withTestContainer {
            try await expectScript(
                """
                proviso task add a --every daily -- true; proviso task add b --whenever path:go -- true
                systemctl --user stop proviso-task-a.timer proviso-trigger-b; proviso task list | tr -s ' '
                """, outputContains: "a broken", "no next run", "b broken", "trigger service is not running")
        }
    }

    @Test(arguments: ["disable", "remove"])
    func disableOrRemoveCancelsWaitingRun(verb: String) async throws {
        try await withTestContainer(.none, verb) {
            try await expectScript(
                scriptFile("disable-or-remove-cancels-waiting-run", verb),
                outputContains: "Cancelled the run of a", "cancelled")
        }
    }

    @Test func scheduleRequiresNoSessionBus() async throws {
        try await withTestContainer {
            try await expectScript(
                """
                export DBUS_SESSION_BUS_ADDRESS=unix:path=/nonexistent; proviso task add a --every daily -- true
                systemctl --user is-active proviso-task-a.timer; proviso task list | tr -s ' '
                """, outputContains: "\nactive\n", "a scheduled")
        }
    }

    @Test func fullDiskPreservesTaskFile() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("add-task-on-small-disk"))
            try await expectScript(
                "EDITOR=./editor proviso task edit a", exitCode: 125, outputContains: "No space left",
                "unchanged")
            try await expectScript(
                "proviso task add b -- true", exitCode: 125, outputContains: "No space left")
            try await expectScript(
                scriptFile("failed-edit-resumes-after-space-is-freed"),
                outputContains: "old\na.edit a.task\nnew\n")
        }
    }

    @Test func manualStartAndTimerUseSameEnvironment() async throws {
        try await withTestContainer {
            try await expectScript(
                scriptFile("manual-start-and-timer-use-same-environment"),
                outputContains: "manager  /run/test/bin")
        }
    }
}
