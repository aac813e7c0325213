import TestSupport
import Testing

/// Runs the examples of docs/recipes.md.
@Suite(.requiresContainer)
struct RecipeTests {
    private func recipe(_ language: String, _ index: Int) throws -> String {
        try codeBlocks(language, in: "docs/recipes.md")[index]
    }

    /// Installs Proviso in the home directory, which is not in the default PATH of units and cron.
    private func installInHomeDirectory() async throws {
        try await runScriptOrThrow(
            "install -D /run/test/bin/proviso .local/bin/proviso; mkdir -p .config/systemd/user")
        for unit in try codeBlocks("ini", in: "docs/recipes.md") {
            try await runScriptOrThrow(
                "cat >.config/systemd/user/\(unit.dropFirst(2).prefix { $0 != "\n" }) <<'END'\n\(unit)END")
        }
        try await runScriptOrThrow("systemctl --user daemon-reload")
    }

    @Test func backupWaitsForACPower() async throws {
        try await withTestContainer {
            try await installInHomeDirectory()
            try await runScriptOrThrow(
                scriptFile("backup-waits-for-ac-power", String(try recipe("console", 0).dropFirst(2))))
            try await expectScript(
                "wait-until proviso check --if after:backup; tar tf documents.tgz",
                outputContains: "Documents")
        }
    }

    @Test func unitIsSkippedOnlyOnBattery() async throws {
        try await withTestContainer {
            try await installInHomeDirectory()
            try await expectScript("set-power-supply unplug; systemctl --user start index; test ! -e indexed")
            try await expectScript("set-power-supply plug; systemctl --user start index; test -e indexed")
        }
    }

    @Test func crontabEntryPromptsOnDesktop() async throws {
        try await withTestContainer(.dunst) {
            try await installInHomeDirectory()
            let line = try recipe("crontab", 0).split(separator: " ", maxSplits: 5)[5]
            try await runScriptOrThrow(
                "mkdir -p Downloads/tmp; crontab - <<'END'\n@reboot \(line)END\ncontrol-daemon start cron; invoke-notification-action Yes"
            )
            try await expectScript("wait-until test ! -e Downloads/tmp")
        }
    }

    @Test func prePushHookAllowsOnlyConfirmedPush() async throws {
        try await withTestContainer(.dunst) {
            try await runScriptOrThrow(
                scriptFile("create-repository-with-hook", try recipe("sh", 0)))
            try await expectScript(
                "invoke-notification-action Cancel & git -C work push ../remote main", exitCode: 1)
            try await expectScript(
                "invoke-notification-action Push & git -C work push ../remote main",
                outputContains: "new branch")
        }
    }

    @Test func blockedStatusAndPkexecRecipesWork() async throws {
        try await withTestContainer(.dunst) {
            try await expectScript(try recipe("sh", 1), exitCode: 125, outputContains: "not run")
            let trimRecipe = try recipe("sh", 3).replacing("fstrim --all", with: "id -un")
            // pkexec's polkit subject is its parent process, which is the shell here.
            try await expectScript(
                "invoke-notification-action Yes & fake-polkit-agent approve sh -e <<'END'\n\(trimRecipe)true\nEND",
                outputContains: "root\n")
        }
    }

    @Test func policyWorksUnderStrictUmaskAndPromptsOnce() async throws {
        try await withTestContainer {
            try await expectScript(
                "umask 077; fake-polkit-agent approve sh -e <<'END'\n\(try recipe("sh", 2))true\nEND\ngrep -c begin agent.log",
                outputContains: "authorized\nstill authorized\n1\n")
        }
    }

    @Test func idleServerIsSuspendedRepeatedly() async throws {
        try await withTestContainer {
            let suspendRecipe = try #require(codeBlocks("sh", in: "docs/recipes.md").last).replacing(
                "15m", with: "100ms"
            )
            .replacing("systemctl suspend; sleep 10", with: "echo >>/suspended; sleep 1")
            try await runScriptOrThrow(
                "run-as-user root run-make install; cd $PROVISO_PROJECT\n\(suspendRecipe)wait-until sh -c 'test $(wc -l </suspended) -gt 1'"
            )
        }
    }
}
