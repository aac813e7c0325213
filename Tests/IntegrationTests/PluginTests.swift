import Proviso
import ProvisoPlugins
import TestSupport
import Testing

@Suite(.requiresContainer)
struct PluginTests {
    let compile: String = "cc -shared -fPIC -I $PROVISO_PROJECT/Sources/CProvisoPlugin"

    @Test(arguments: ["shell", "python", "c"])
    func scaffoldWorksWithPrintedCommands(language: String) async throws {
        try await withTestContainer(.none, language) {
            try await expectScript(
                "proviso plugin new Mine --language \(language) | sed -n 's/^    //p' | sh -e",
                outputContains: "it works", "ok  verdict")
            try await expectScript(
                "proviso run --if mine:/etc/passwd -- true", exitCode: 75, outputContains: "not a directory")
            try await expectScript(
                "proviso conditions mine", outputContains: "mine:DIRECTORY", pluginDirectory + "/mine",
                "Holds when DIRECTORY")
            try await expectScript(
                "proviso plugin new mine --language \(language)", exitCode: 125, outputContains: "File exists"
            )
            try await expectScript(
                "proviso plugin new polkit --language \(language)", exitCode: 125,
                outputContains: "cannot replace")
        }
    }

    @Test func swiftModuleLoadsInCommandAndLibraryClient() async throws {
        try await withTestContainer {
            try await runScriptOrThrow("cp \(fixtures)/{scaffolded,native-polkit}.so \(pluginDirectory)/")
            try await expectScript(
                "proviso plugin test scaffolded; env -u LD_LIBRARY_PATH proviso run --if scaffolded:/tmp --unless scaffolded:/no -- echo RAN",
                outputContains: "RAN")
            try await expectScript(
                "ldd \(pluginDirectory)/scaffolded.so | expect-status 1 grep -i -e swift -e foundation -e dispatch"
            )
            let registry = ProviderRegistry([], fallingBackOn: InstalledPlugins())
            for (specification, kind) in [
                ("scaffolded:/tmp", Verdict.Kind.satisfied), ("scaffolded:/no", .unmet),
                ("native-polkit:org.example.test.no", .refused),
            ] {
                #expect(
                    try await report(of: registry.makeCondition(ConditionRequest(specification))).verdict.kind
                        == kind)
            }
        }
    }

    @Test func executableReceivesContextAndReturnsEveryVerdict() async throws {
        try await withTestContainer {
            try await installPlugin(
                "print-call",
                "echo \"$1|$PROVISO_OPTION_MY_KEY|$PROVISO_OPTION_STALE|$PROVISO_MAY_PROMPT|$PROVISO_SUBJECT_UID|$((PROVISO_SUBJECT_PID - PPID))\""
            )
            try await expectScript(
                "PROVISO_OPTION_STALE=x proviso check --if 'Print-Call:$(a) b' --with 'my-key=*'",
                outputContains: "$(a) b|*||0|4242|0")
            try await installPlugin("exit", "printf '\\357\\273\\277why\\r\\nmore\\n'; exit $1")
            for (status, code) in [(0, 0), (1, 75), (77, 77), (2, 125)] as [(Int, Int32)] {
                try await expectScript(
                    "proviso run --if exit:\(status) -- true", exitCode: code,
                    outputContains: code == 0 ? "" : ": why\n")
            }
            try await expectScript("proviso run --if exit:64 --wait forever -- true", exitCode: 125)
            try await installPlugin(
                "prompting", "echo $PROVISO_MAY_PROMPT >>prompted; test $PROVISO_MAY_PROMPT = 1",
                manifest: "{prompts: true, /* JSON5 */}")
            try await expectScript(
                "expect-status 75 proviso run --if prompting --no-prompt -- true; proviso run --if prompting -- cat prompted",
                outputContains: "0\n0\n1\n")
            try await installPlugin("path", "exit 0")
            try await expectScript("proviso check --if path:/no", exitCode: 1)
        }
    }

    @Test(arguments: [
        ("kill -SEGV $$", "signal 11"), ("sleep 1234", "did not finish within 3s"),
        ("yes", "more than 64 KiB"), ("yes >&2", "more than 64 KiB"),
        ("sleep 1234 &", "left processes behind (sleep)"),
        ("setsid sleep 1234 >/dev/null 2>&1 &", "left processes behind (sleep)"),
        ("echo checking; exec python3 -c 'raise KeyError'", "KeyError"),
        ("exec python3 -c 'if'", "SyntaxError"),
    ])
    func faultyExecutableFailsClosed(script: String, cause: String) async throws {
        try await withTestContainer(.none, script) {
            try await installPlugin("bad", script, manifest: cause.contains("3s") ? "{timeLimit: '3s'}" : nil)
            try await expectScript(
                "proviso run --if bad --or-not bad -- true", exitCode: 125,
                outputContains: pluginDirectory + "/bad", cause)
            try await expectScript(
                "proviso check --if bad --or path:/; expect-status 1 pgrep -r S,R -f '^(sleep 1234|yes)'")
        }
    }

    @Test(arguments: [
        ("crash", "signal 6"), ("crash-early", "signal 6"), ("exit", "without replying"),
        ("hang", "did not finish"), ("no-reply", "did not finish"),
        ("flood", "more than 64 KiB"), ("children", "left processes behind"),
        ("unknown-key", "declaration of 'promts': the valid keys are"), ("bad-flag", "neither yes nor no"),
        ("key-flood", "more than 64 KiB"),
        ("-DVERSION=99", "ABI version 99"),
        ("-Dproviso_plugin_entry=other", "lacks the entry point"),
    ])
    func faultyModuleFailsClosed(fault: String, cause: String) async throws {
        try await withTestContainer(.none, fault) {
            try await runScriptOrThrow(
                "\(compile) \(fault.hasPrefix("-D") ? fault : "") -o \(pluginDirectory)/bad.so $PROVISO_PROJECT/Tests/Fixtures/faulty.c"
            )
            try await expectScript(
                "proviso run --if bad:\(fault) --or-not bad:\(fault) -- true", exitCode: 125,
                outputContains: pluginDirectory + "/bad.so", cause)
            try await expectScript(
                "proviso check --if bad:\(fault) --or path:/; proviso conditions; wait-until expect-failure pgrep -r S,R -f '^sleep 123[4]|proviso-hos[t]'",
                outputContains: "polkit:ACTION")
        }
    }

    @Test func moduleCheckSpawnsOneHostAndABIVersion1Loads() async throws {
        try await withTestContainer {
            let fixtures = "$PROVISO_PROJECT/Tests/Fixtures"
            try await runScriptOrThrow(
                "cc -shared -fPIC -I \(fixtures)/abi-1 -o \(pluginDirectory)/old.so \(fixtures)/faulty.c")
            try await expectScript(
                "strace -f -e execve -o trace proviso check --if old; grep -c proviso-host trace",
                outputContains: "\n1\n")
            try await expectScript("proviso run --if old:unprepared -- ls prepared")
            let registry = ProviderRegistry([], fallingBackOn: InstalledPlugins())
            #expect(try await report(of: registry.makeCondition(ConditionRequest("old"))).verdict.isSatisfied)
        }
    }

    @Test func moduleRunsOnlyInTrustedAdjacentHostAcrossUpgrade() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("copy-program-without-host"))
            let check = "bin/proviso check --if scaffolded:/"
            try await expectScript(
                check, exitCode: 255,
                outputContains: "bin/proviso-host, which is missing; install Proviso again")
            try await expectScript(
                "install -m 777 new/proviso-host bin/; \(check)", exitCode: 255,
                outputContains: "proviso-host, which is not trusted")
            try await expectScript(
                "chmod 755 bin/proviso-host; sudo chown otheruser bin/proviso-host; \(check)", exitCode: 255,
                outputContains: "not trusted")
            try await runScriptOrThrow("sudo chown tester bin/proviso-host")
            let waitingRun = try Shell("exec bin/proviso run --wait 1h --if scaffolded:later -- echo RAN")
            try await waitingRun.wait(for: "waiting")
            try await runScriptOrThrow("mv new/* bin/; mkdir later")
            try await waitingRun.wait(for: "RAN")
        }
    }

    @Test(arguments: ["program", "module", "swift"])
    func pluginReceivesRunContextAndCanDefer(kind: String) async throws {
        try await withTestContainer(kind == "swift" ? .dunst : .none, kind) {
            let run = "proviso run --name Nightly --wait 1h"
            switch kind {
            case "program":
                try await installPlugin(
                    "prompting",
                    "echo \"$PROVISO_RUN_NAME|$PROVISO_PURPOSE\" >context; [ $PROVISO_MAY_PROMPT = 1 ] || exit 1; mkdir prompted 2>&- || exit 0; echo $1; exit 76",
                    manifest: "{prompts: true, options: {}}")
                try await expectScript(
                    "\(run) --if prompting --with later=20ms -- rmdir prompted",
                    outputContains: "postponed for 20ms")
                try await expectScript(
                    "expect-status 125 proviso run --if prompting -- true; rmdir prompted",
                    outputContains: "without a delay")
            case "module":
                try await runScriptOrThrow(
                    "\(compile) -o \(pluginDirectory)/prompting.so $PROVISO_PROJECT/Tests/Fixtures/prompting_module.c"
                )
            default:
                try await runScriptOrThrow("cp \(fixtures)/native-confirm.so \(pluginDirectory)/prompting.so")
                let promptingRun = try Shell("exec \(run) --if prompting:Go? --with later=50ms -- echo RAN")
                try await runScriptOrThrow("invoke-notification-action Later")
                try await promptingRun.wait(for: "postponed for 50ms")
                try await expectScript(
                    "invoke-notification-action Yes; dunstctl history", outputContains: "echo RAN")
                return try await promptingRun.expectExit()
            }
            try await expectScript(
                "\(run) --if prompting:50ms -- cat context", outputContains: "postponed for 50ms",
                "nightly|cat context")
        }
    }

    @Test func moduleCanPrepareAndDeclareExclusions() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "\(compile) -o \(pluginDirectory)/module.so $PROVISO_PROJECT/Tests/Fixtures/faulty.c")
            try await expectScript(
                "expect-status 1 proviso check --if module:unprepared; proviso run --if module:unprepared -- ls prepared"
            )
            try await expectScript(
                "proviso run --if module -- proviso check --if module", exitCode: 1,
                outputContains: "lock:faulty: it is held")
            let registry = ProviderRegistry([], fallingBackOn: InstalledPlugins())
            let condition = try await registry.makeCondition(ConditionRequest("module:hang"))
            #expect(condition.exclusions == [ExclusionCategory("faulty")])
            #expect(try await report(of: condition).verdict.reason.contains("did not finish"))
        }
    }

    @Test func moduleEvaluatesInTaskDirectory() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                """
                cp \(fixtures)/scaffolded.so \(pluginDirectory)/; mkdir -p work/here
                proviso task add a --directory work --if scaffolded:here -- true; proviso start a
                """)
        }
    }

    @Test func pluginWritableByOtherUsersIsRejected() async throws {
        try await withTestContainer {
            try await installPlugin("mine", "exit 0", manifest: "{}")
            let check = "proviso check --if mine"
            try await expectScript("chmod g+w \(pluginDirectory)/mine; \(check)")
            for path in [
                pluginDirectory + "/mine", pluginDirectory + "/mine.json", pluginDirectory,
                "/home/tester/.local",
            ] {
                try await expectScript(
                    "chmod o+w \(path); expect-status 255 \(check); chmod o-w \(path)",
                    outputContains: "\(path) is writable by other users")
            }
            try await expectScript(
                "run-as-user root \(check)", exitCode: 255, outputContains: "requires root ownership")
            try await expectScript(
                "chmod 755 ~; run-as-user otheruser \(check)", exitCode: 255,
                outputContains: "belongs to user 4242")
            try await expectScript(
                "run-as-user root chgrp otheruser \(pluginDirectory)/mine; \(check)", exitCode: 255,
                outputContains: "writable by other users")
            try await expectScript(
                "run-as-user otheruser ln -s /bin/true /tmp/hop; ln -sf /tmp/hop \(pluginDirectory)/mine; \(check)",
                exitCode: 255,
                outputContains: "/tmp/hop belongs to user 4243")
            try await expectScript(
                "proviso check --if ../../../../bin/true", exitCode: 255, outputContains: "is a path")
            try await expectScript(
                "run-as-user root install -D /bin/true /usr/local/share/proviso/plugins/Root-Owned; run-as-user root proviso check --if root-owned; proviso check --if root-owned"
            )
        }
    }

    @Test func pluginErrorsReportFileAndRemedy() async throws {
        try await withTestContainer {
            for (manifest, expectedMessage) in [
                ("{hlep: ''}", "unknown key 'hlep' (did you mean 'help'?)"),
                ("{prompts: 'yes'}", "wrong type for the key 'prompts'; it must be true or false"),
                ("{options: {a: 1}}", "key 'options.a'"), ("{timeLimit: '5'}", "lacks a unit"),
                ("{", "not valid JSON"), ("[]", "must be a JSON object"),
            ] {
                try await installPlugin("mine", "exit 0", manifest: manifest)
                try await expectScript(
                    "proviso check --if mine", exitCode: 255, outputContains: pluginDirectory + "/mine.json",
                    expectedMessage)
            }
            try await expectScript("proviso conditions", outputContains: "broken: ", "polkit:ACTION")
            try await expectScript(
                "printf '\\xef\\xbb\\xbf{\\r\\n}\\r\\n' >\(pluginDirectory)/mine.json; proviso check --if mine"
            )
            try await expectScript(
                "sed -i 's/$/\\r/' \(pluginDirectory)/mine; proviso check --if mine", exitCode: 255,
                outputContains: "CRLF")
            try await expectScript(
                ": >\(pluginDirectory)/mine; proviso check --if mine", exitCode: 255,
                outputContains: "is empty")
            try await expectScript(
                "chmod -x \(pluginDirectory)/mine; proviso check --if mine", exitCode: 255,
                outputContains: "chmod +x")
        }
    }

    @Test func scriptExtensionIsOptionalAndInvalidEntriesAreReported() async throws {
        try await withTestContainer {
            try await runScriptOrThrow("echo '{help: \"Holds for the NAS.\"}' >\(pluginDirectory)/nas.json")
            try await expectScript(
                "proviso conditions; proviso check --if nas", exitCode: 255, outputContains: "broken: ",
                "without an executable")
            try await installPlugin("nas.sh", "exit 0")
            try await expectScript(
                "proviso check --if nas --if nas.sh; proviso conditions nas",
                outputContains: "Holds for the NAS.")
            try await expectScript(
                "cp \(pluginDirectory)/nas{,.sh}.json; proviso check --if nas", exitCode: 255,
                outputContains: "duplicate manifest")
            try await expectScript(
                "chmod 0 \(pluginDirectory); proviso check --if nas", exitCode: 255,
                outputContains: pluginDirectory, "permissions")
            try await expectScript("proviso conditions", outputContains: "cannot read \(pluginDirectory)")
        }
    }

    @Test func sandboxedUnitLoadsUserPluginsAndReportsSandboxForOthers() async throws {
        try await withTestContainer {
            try await installPlugin("mine", "exit 0")
            try await runScriptOrThrow(
                "sudo install -D -o otheruser /bin/true /usr/local/share/proviso/plugins/foreign")
            try await runScriptOrThrow("cp \(fixtures)/scaffolded.so \(pluginDirectory)/")
            try await expectScript("run-in-unit -p PrivateTmp=yes proviso check --if mine --if scaffolded:/")
            try await expectScript(
                "run-in-unit -p PrivateTmp=yes proviso check --if foreign", exitCode: 255,
                outputContains: "sandbox")
            try await runScriptOrThrow("sudo chown otheruser \(pluginDirectory)/mine")
            try await expectScript(
                "run-in-unit -p PrivateTmp=yes proviso check --if mine", exitCode: 255,
                outputContains: "sandbox")
        }
    }

    @Test func runWithoutPluginsDoesNotAccessPluginDirectory() async throws {
        try await withTestContainer {
            try await expectScript(
                "strace -f -o trace proviso run --if path:/ -- true; grep -c execve trace; expect-status 1 grep plugins trace"
            )
        }
    }
}
