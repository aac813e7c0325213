import TestSupport
import Testing

/// The tasks, units and notifications that version 0.2.0 stored.
@Suite(.requiresContainer)
struct TaskUpgradeTests {

    @Test(arguments: [false, true])
    func userUnitsStillWorkAndAreRewritten(hasMissedRun: Bool) async throws {
        try await withTestContainer(.none, hasMissedRun) {
            try await runScriptOrThrow(
                scriptFile("user-units-still-work-and-are-rewritten", String(hasMissedRun)))
        }
    }

    @Test func spooledNotificationIsShown() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(
                scriptFile("spooled-notification-is-shown"),
                outputContains: "backup (Back up my documents) failed")
        }
    }

    @Test func systemUnitsStillWorkAndAreRewritten() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("system-units-still-work-and-are-rewritten"))
        }
    }
}
