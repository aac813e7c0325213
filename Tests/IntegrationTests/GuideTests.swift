import TestSupport
import Testing

/// Runs the examples of the README and the guide verbatim, and compares the actual with the documented output.
@Suite(.requiresContainer)
struct GuideTests {
    /// Runs the commands of a page's `console` blocks in one shell, and compares their output with the page.
    ///
    /// - Parameter wrappers: Maps a command prefix to a script that wraps that command, with `{}` as its placeholder.
    private func expectDocumentedOutput(_ page: String, wrappers: [String: String]) async throws {
        var commands: [String] = []
        var expectedLines: [Substring] = []
        for line in try codeBlocks("console", in: page).joined().replacing("\\\n", with: "").split(
            separator: "\n")
        {
            if line.hasPrefix("$ ") {
                commands.append(String(line.dropFirst(2)))
            } else {
                expectedLines.append(line)
            }
        }
        let script = commands.map { command in
            wrappers.first { command.hasPrefix($0.key) }?.value.replacing("{}", with: command) ?? command
        }
        // A page shows a non-zero status with `echo $?`, which has to run before `set -e` ends the script.
        let steps = script.joined(separator: "\n").replacing("\necho $?", with: " || echo $?")
        try await expectScript("exec 3>&2; trap 'cat screen >&3' EXIT; {\n\(steps)\n} &>screen")
        let actualLines = try await runScriptOrThrow("cat screen").split(separator: "\n")
        #expect(actualLines.map(normalizeLine) == expectedLines.map(normalizeLine))
    }

    /// Returns `line` with its variable parts normalized: times, the pid after a time, column widths and the user name.
    private func normalizeLine(_ line: Substring) -> Substring {
        line.replacing(#/\d{4}-[\d-]+ [\d:]+( +\d+)?|\bin \d\w+|\d\w+ ago/#, with: "TIME")
            .replacing(#/ +/#, with: " ").replacing("tester", with: "ada")
    }

    @Test func guideOutputMatchesActualOutput() async throws {
        try await withTestContainer(.dunst) {
            try await runScriptOrThrow(
                scriptFile("set-up-guide-examples"))
            try await expectDocumentedOutput(
                "docs/guide.md",
                wrappers: [
                    "proviso run --wait":
                        "(wait-until grep -q 'waiting for' screen; set-power-supply plug) & {}",
                    "proviso run --if 'confirm": "invoke-notification-action No & expect-status 77 {}",
                    "proviso check --if ac-power": "expect-status 1 {}",
                    "proviso run --name":
                        "set-power-supply unplug; wait-until proviso check --quiet --unless ac-power; {}",
                    "proviso status": "wait-until sh -c 'proviso status | grep -q battery'; {}",
                    "wait": "set-power-supply plug; {} $!",
                    "proviso start trim": "fake-polkit-agent approve {}",
                ])
        }
    }

    @Test func readmeOutputMatchesActualOutput() async throws {
        try await withTestContainer(.dunst) {
            let blocks = try codeBlocks("sh", in: "README.md")
            let setup = blocks.filter { $0.hasPrefix("proviso policy") || $0.hasPrefix("proviso task") }
            let plugin = try #require(
                codeBlocks("console", in: "README.md").joined().firstMatch(of: #/#!/bin/sh\n((?s).*?)\n\$ /#))
            try await installPlugin("users", String(plugin.1))
            try await runScriptOrThrow(
                scriptFile("set-up-readme-examples", setup.joined()))
            try await expectDocumentedOutput(
                "README.md",
                wrappers: [
                    "proviso run --if polkit": "expect-status 77 fake-polkit-agent dismiss {}",
                    "proviso run --wait": "\(scriptFile("toggle-power-during-run")) & {}",
                    "proviso task list": "(\(scriptFile("start-backup-on-battery"))); {}",
                ])
        }
    }
}
