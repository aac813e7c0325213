import TestSupport
import Testing

/// `proviso plugin test`.
@Suite(.requiresContainer)
struct PluginConformanceTests {
    @Test func contractViolationFailsWithCheckName() async throws {
        try await withTestContainer {
            for (script, manifest, checkName) in [
                ("true", "{wach: ''}", "manifest"), ("no-such-program", "{}", "verdict"),
                ("exit 3", "{}", "verdict"),
                ("exec python3 -c 'raise KeyError'", "{}", "verdict"),
                ("sleep 5", "{timeLimit: '100ms'}", "time"),
                ("sleep 1234 &", "{}", "leftovers"), ("true", "{watch: 'no-such-program'}", "watch"),
                ("true", "{watch: 'echo once'}", "watch"), ("true", "{watch: 'yes'}", "watch"),
            ] {
                try await installPlugin("mine", script, manifest: manifest)
                try await expectScript(
                    "proviso plugin test mine", exitCode: 1, outputContains: "failed  \(checkName)")
            }
            try await expectScript(
                "chmod o+w \(pluginDirectory)/mine.json; proviso plugin test mine", exitCode: 1,
                outputContains: "failed  trust")
            try await expectScript("wait-until sh -c '! pgrep -r S,R -f \"^(sleep 1234|yes)\"'")
        }
    }

    @Test func unmetVerdictPassesWithoutPromptOrPreparation() async throws {
        try await withTestContainer {
            try await installPlugin(
                "mine", "echo \"$1 $PROVISO_OPTION_A $PROVISO_RUN_NAME $PROVISO_MAY_PROMPT\"; exit $1",
                manifest: "{argument: 'STATUS', prompts: true, prepare: 'touch prepared'}")
            try await expectScript(
                "proviso plugin test mine:75 --with a=b --name n; test ! -e prepared",
                outputContains: "unmet: 75 b n 0")
            try await expectScript("proviso plugin test mine:2", outputContains: "note")
            try await expectScript(
                "proviso plugin test mine", exitCode: 125, outputContains: "needs an argument")
            try await expectScript(
                "proviso plugin test mien", exitCode: 125, outputContains: "did you mean 'mine'")
            try await expectScript("proviso plugin test online", exitCode: 125, outputContains: "bundled")
            try await expectScript(
                "mv \(pluginDirectory)/mine* .; proviso plugin test ./mine:0", outputContains: "satisfied")
        }
    }
}
