import Proviso
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

@Suite(.requiresContainer)
struct CommandTests {
    /// The first gate holds no resource, so Proviso execs the command. With the second it remains the parent.
    static let gates: [String] = ["--if path:/", "--lock a --while path:/ --name a"]

    @Test(arguments: gates)
    func commandInheritsSameStateAsDirectExecution(gate: String) async throws {
        try await withTestContainer(.none, gate) {
            let run = "proviso run \(gate) --if command:cat --"
            for script in [
                "RUN printf '[%s]' '' -x -- --help $'\\xff\\n' 'a b' | od -c", "printf 'a\\0b' | RUN od -c",
                "RUN ls /proc/self/fd 7</dev/null 2>&- <&-",
                "env --ignore-signal=HUP,CHLD,PIPE --block-signal=USR1 RUN grep -E '^Sig(Blk|Ign)' /proc/self/status",
                "RUN grep -E '^Sig(Blk|Ign)' /proc/self/status", "RUN sh -c 'exit 42'",
                "exec RUN sh -c 'kill -USR2 $$'", "RUN env | grep -v -e ^_=",
            ] {
                let gatedResult = try await runScript(script.replacing("RUN", with: run))
                let directResult = try await runScript(script.replacing("RUN", with: "env"))
                #expect(gatedResult.description == directResult.description, "\(script)")
            }
            try await expectScript(
                "\(run) no-such-command", exitCode: 127, outputContains: "cannot run 'no-such-command'")
            try await expectScript("\(run) /etc/passwd", exitCode: 126, outputContains: "Permission denied")
        }
    }

    @Test func exitCodesDistinguishVerdicts() async throws {
        try await withTestContainer {
            for (gate, run, check) in [
                ("--if path:/", 0, 0), ("--if path:/no", 75, 1), ("--if polkit:org.example.test.no", 77, 1),
                ("--unless connection:x", 125, 255),
                ("--if connection:x --wait 100ms", 125, 255), ("--if path:/no --wait 100ms", 75, 1),
                ("--wat", 125, 255),
                ("--if path:/no --or-not path:/no", 0, 0),
            ] as [(String, Int32, Int32)] {
                try await expectScript("proviso run \(gate) -- true", exitCode: run)
                try await expectScript("proviso check \(gate)", exitCode: check)
                try await expectScript(
                    "proviso run \(gate) --blocked-status 2 -- true", exitCode: run == 0 ? 0 : 2)
                try await expectScript(
                    "proviso check \(gate) --blocked-status 2", exitCode: check == 0 ? 0 : 2)
            }
            try await expectScript("proviso run --blocked-status 2 -- sh -c 'exit 75'", exitCode: 75)
        }
    }

    @Test func checkPrintsTextOrJSONWithColorOnlyOnTerminal() async throws {
        try await withTestContainer {
            let check = "proviso check --if path:/ --unless $'path:/\\e'"
            let lines = try await runScriptOrThrow(check)
            #expect(lines == "satisfied path:/: it exists\nsatisfied not path:/\\u{1b}: it does not exist\n")
            #expect(try await runScriptOrThrow("\(check) --quiet 2>&1") == "")
            #expect(
                try await runScriptOrThrow("proviso check --json --if path:/")
                    == #"{"conditions":[{"name":"path:/","reason":"it exists","verdict":"satisfied"}],"verdict":"satisfied"}"#
                    + "\n")
            #expect(try await runScriptOrThrow("run-in-pty \(check)").contains("\u{1B}[32m"))
            #expect(try await !runScriptOrThrow("NO_COLOR=1 run-in-pty \(check)").contains("\u{1B}"))
        }
    }

    @Test func usageErrorsAreReportedBeforeAnyPrompt() async throws {
        try await withTestContainer {
            let run = "fake-polkit-agent approve proviso run --if polkit:org.example.test.auth"
            try await expectScript(
                "\(run) --if ac-powr -- true", exitCode: 125, outputContains: "did you mean 'ac-power'")
            try await expectScript(
                "\(run) --if unmetered -- true", exitCode: 125,
                outputContains: "did you mean --unless metered?")
            try await expectScript(
                "\(run) --while-not on-battery -- true", exitCode: 125,
                outputContains: "did you mean --while ac-power?")
            try await expectScript(
                "\(run) --with timout=5s -- true", exitCode: 125, outputContains: "did you mean 'timeout'")
            try await expectScript(
                "\(run) --with timeout=5 -- true", exitCode: 125, outputContains: "lacks a unit")
            try await expectScript(
                "\(run) --if confirm:Back up now -- true", exitCode: 125, outputContains: "quote arguments")
            try await expectScript(
                "\(run) --while confirm:x -- true", exitCode: 125, outputContains: "may prompt")
            try await expectScript(
                "\(run) --if overdue:1d -- true", exitCode: 125, outputContains: "add --name")
            try await expectScript("\(run) --", exitCode: 125, outputContains: "no command")
            try await expectScript("\(run) shutdown -h now", exitCode: 125, outputContains: "put -- before")
            try await expectScript("proviso chek", exitCode: 125, outputContains: "did you mean 'check'")
            try await expectScript("test -e agent.log", exitCode: 1)
        }
    }

    @Test func printsHelpVersionAndConditionList() async throws {
        try await withTestContainer {
            try await expectScript("proviso --version", outputContains: "proviso 0.2.0")
            try await expectScript(
                "proviso --help; proviso run --help; proviso help check", outputContains: "Commands:",
                "--on-loss stop|pause", "--quiet")
            try await expectScript(
                "proviso conditions Confirm", outputContains: "confirm:QUESTION  (bundled)", "--with later=")
            try await expectScript(
                "proviso conditions --json | python3 -c 'import json, sys; print(len(json.load(sys.stdin)))'",
                outputContains: "20")
            let page = try await runScriptOrThrow("cat $PROVISO_PROJECT/docs/conditions.md")
            for name in try await runScriptOrThrow("proviso complete -- conditions ''").split(separator: "\n")
            where !name.hasPrefix("-") {
                #expect(page.contains("`\(name)"), "docs/conditions.md does not document \(name)")
            }
        }
    }

    @Test func waitProgressIsRedrawnOnTerminalAndLoggedOncePerReason() async throws {
        try await withTestContainer {
            let terminalRun = try Shell("exec run-in-pty proviso run --wait forever --if path:a -- true")
            let pipedRun = try Shell("exec proviso run --wait forever --if path:a --if path:b -- true")
            try await terminalRun.wait(for: "waiting 1s for path:a: it does not exist")
            try await pipedRun.wait(for: "waiting")
            try await runScriptOrThrow("touch unrelated a")
            try await terminalRun.expectExit()
            try await pipedRun.wait(for: "waiting", count: 2)
            try await runScriptOrThrow("touch b")
            #expect(!terminalRun.combinedOutput.contains("\n"))
            #expect(try await pipedRun.waitForExit().errorOutput.split(separator: "\n").count == 2)
        }
    }
}
