import TestSupport
import Testing

@Suite(.requiresContainer)
struct LoginTests {
    /// Calls a method of the caller's logind session, as a desktop does to set a hint.
    let callSession: String =
        "busctl call org.freedesktop.login1 /org/freedesktop/login1/session/self org.freedesktop.login1.Session"

    @Test func lockedAndIdleHintsAreMonitored() async throws {
        try await withTestContainer {
            try await expectWaitThenRun(
                "--if screen-locked", reason: "not locked", until: "\(callSession) SetLockedHint b true")
            try await runScriptOrThrow(
                "\(callSession) SetIdleHint b true; \(callSession) SetIdleHint b false")
            try await expectWaitThenRun(
                "--if idle:1s", reason: "in use", until: "\(callSession) SetIdleHint b true")
            try await expectScript(
                "proviso check --if idle; expect-status 1 proviso check --if idle:1h",
                outputContains: "idle for less than 1h")
            try await expectScript("run-in-unit proviso check --if idle --if screen-locked")
            try await expectScript(
                "run-in-session otheruser text proviso check --unless screen-locked", exitCode: 255,
                outputContains: "no graphical login")
            try await expectScript(
                "control-daemon kill logind; proviso check --if idle", exitCode: 255, outputContains: "logind"
            )
        }
    }

    @Test func idleIsUnknownWithoutIdleDaemon() async throws {
        try await withTestContainer {
            try await expectScript(
                "proviso check --unless idle", exitCode: 255, outputContains: "never told logind", "swayidle")
            try await runScriptOrThrow(
                "cp /bin/sleep swayidle; ./swayidle 1000 &>/dev/null & wait-until pgrep -x swayidle")
            try await expectScript("proviso check --unless idle", outputContains: "in use")
            try await runScriptOrThrow("pkill swayidle")
            try await expectWaitThenRun(
                "--if idle", reason: "never told", until: "\(callSession) SetIdleHint b true")
        }
    }

    @Test func onlyCurrentUsersLockerCountsAndXScreenSaverIsUnknown() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                """
                cp /bin/sleep /tmp/swaylock; cp /bin/sleep xscreensaver
                run-as-user otheruser /tmp/swaylock 1000 &>/dev/null &
                wait-until pgrep -x swaylock
                """)
            try await expectStopOnLoss(
                "--while-not screen-locked", reason: "is locked", after: "/tmp/swaylock 1000 &>/dev/null &")
            try await runScriptOrThrow(
                "pkill -u tester swaylock; ./xscreensaver 1000 &>/dev/null & wait-until pgrep xscreensaver")
            try await expectScript(
                "proviso check --unless screen-locked", exitCode: 255,
                outputContains: "xscreensaver does not tell")
        }
    }

    @Test func lockerWithMultipleSessionsIsUnknown() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                """
                cp /bin/sleep /tmp/swaylock
                run-in-session otheruser remote /tmp/swaylock 1000 &>/dev/null &
                wait-until pgrep -x swaylock
                """)
            try await expectScript(
                "run-in-session otheruser desktop proviso check --if screen-locked", exitCode: 255,
                outputContains: "which of your sessions")
        }
    }

    @Test func activeSessionIsSelectedOverClosingAndTextSessions() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                """
                for i in $(seq 20); do run-in-session otheruser text sleep 1000 &>/dev/null & done
                run-in-session otheruser desktop sh -ec '\(callSession) SetLockedHint b true; \(callSession) SetIdleHint b true; setsid -f sleep 1000 >/dev/null 2>&1'
                """)
            let check =
                "\(callSession) SetIdleHint b true; \(callSession) SetIdleHint b false; proviso check --unless screen-locked --unless idle"
            try await expectScript(
                "run-in-session otheruser desktop sh -ec '\(check); loginctl show-session $(loginctl show-user -P Sessions otheruser) -P State'",
                outputContains: "closing")
        }
    }
}
