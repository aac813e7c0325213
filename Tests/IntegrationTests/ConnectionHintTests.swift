import TestSupport
import Testing

/// The suggestion in the reason of an unmet `connection:`.
@Suite(.requiresContainer)
struct ConnectionHintTests {
    @Test func hintComesFromAllProfilesAndIsOmittedForExistingName() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("add-connection-profiles"))
            for name in ["Home", "home", "Phones"] {
                try await expectScript(
                    "proviso check --if connection:\(name)", exitCode: 1, outputContains: "it is not up\n")
            }
            try await expectScript(
                "proviso check --if connection:Ofice", exitCode: 1, outputContains: "did you mean 'Office'")
        }
    }

    /// The container has no radio, so python-dbusmock replaces NetworkManager.
    @Test func hintIsOmittedForVisibleSSIDWithoutProfile() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("mock-access-points"))
            try await expectScript(
                "proviso check --if connection:Guest2", exitCode: 1, outputContains: "it is not up\n")
            try await expectScript(
                "proviso check --if connection:Guest3", exitCode: 1, outputContains: "did you mean 'Guest1'")
        }
    }
}
