import TestSupport
import Testing

/// Manifest-only plugins, against real services.
@Suite(.requiresContainer)
struct PropertyPluginTests {
    let profiles: String =
        "service: 'net.hadess.PowerProfiles', path: '/net/hadess/PowerProfiles', interface: 'net.hadess.PowerProfiles'"
    let logind: String =
        "service: 'org.freedesktop.login1', path: '/org/freedesktop/login1', interface: 'org.freedesktop.login1.Manager'"

    private func installManifest(_ property: String) async throws {
        try await runScriptOrThrow(
            "cat >\(pluginDirectory)/mine.json <<'END'\n{property: {bus: 'System', \(property)}}\nEND")
    }

    @Test func propertyIsComparedByType() async throws {
        try await withTestContainer {
            for (rule, specification, status) in [
                ("name: 'SessionsMax', atLeast: 1, atMost: '$1'", "mine:1e9", 0),
                ("name: 'SessionsMax', atMost: '$1'", "'mine: 2'", 1),
                ("name: 'SessionsMax', equals: '$1'", "mine:8192", 0),
                ("name: 'SessionsMax', equals: '$1'", "mine:many", 255),
                ("name: 'LidClosed', equals: '$1'", "mine:No", 0),
                ("name: 'LidClosed', equals: true", "mine", 1),
                ("name: 'KillOnlyUsers', equals: []", "mine", 0),
                ("name: 'IdleAction', equals: 'Ignore'", "mine", 1),
            ] as [(String, String, Int32)] {
                try await installManifest("\(logind), \(rule)")
                try await expectScript("proviso check --if \(specification)", exitCode: status)
            }
        }
    }

    @Test func wrongNameOrTypeIsUnknownAndListsAvailableMembers() async throws {
        try await withTestContainer {
            let validProperty = "\(profiles), name: 'ActiveProfile', equals: 'balanced', absent: 'unmet'"
            for (invalidProperty, expectedMessage) in [
                (
                    validProperty.replacing("'ActiveProfile'", with: "'ActiveProfil'"),
                    "(did you mean 'ActiveProfile'?); it has Actions"
                ),
                (
                    validProperty.replacing("'balanced'", with: "3"),
                    "ActiveProfile is 'balanced', which is text"
                ),
                (validProperty.replacing("equals: 'balanced'", with: "atLeast: 3"), "which is text"),
                (
                    validProperty.replacing(
                        "interface: 'net.hadess.PowerProfiles", with: "interface: 'net.hadess.Power"),
                    "it has net.hadess.PowerProfiles"
                ),
                (validProperty.replacing("/hadess/", with: "/hades/"), "busctl tree"),
                (validProperty.replacing("'ActiveProfile'", with: "'Profiles'"), "'aa{sv}'"),
            ] {
                try await installManifest(invalidProperty)
                try await expectScript(
                    "proviso run --if mine --or-not mine -- true", exitCode: 125,
                    outputContains: expectedMessage)
                try await expectScript(
                    "proviso plugin test mine", exitCode: 1, outputContains: expectedMessage)
            }
        }
    }

    @Test func serviceOwnerChangesAreMonitoredWithoutSubprocess() async throws {
        try await withTestContainer {
            let rule = "\(profiles), name: 'ActiveProfile', equals: 'balanced'"
            let stop = "control-daemon kill power-profiles-daemon"
            let start = "control-daemon start power-profiles-daemon"
            try await installManifest(rule)
            try await expectScript(
                "strace -f -e execve,clone,clone3,vfork -o trace proviso check --if mine; grep -c '(' trace",
                outputContains: "\n1\n")
            try await expectStopOnLoss("--while mine", reason: "mine: the service", after: stop)
            try await expectScript(
                "proviso check --unless mine", exitCode: 255, outputContains: "is not running")
            try await expectScript("proviso plugin test mine", outputContains: "note")
            try await installManifest(rule + ", absent: 'unmet'")
            try await expectScript("proviso check --unless mine")
            try await expectWaitThenRun("--if mine", reason: "is not running", until: start)
        }
    }

    @Test func propertyWithoutChangeSignalIsPolled() async throws {
        try await withTestContainer {
            try await installManifest("\(logind), name: 'Docked', equals: true")
            try await expectScript("proviso plugin test mine", outputContains: "read every 5s")
        }
    }
}
