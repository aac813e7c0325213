import TestSupport
import Testing

/// Checks whose files are on a FUSE server that has read a request and never replies, so that SIGKILL has no effect.
@Suite(.requiresContainer)
struct HungFileServerTests {
    private let hangServer: String = "pkill -STOP -f '^bindfs.* real inner'"
    private let provisoRun: String = "XDG_DATA_HOME=~/share XDG_STATE_HOME=~/share proviso run"

    @Test func pluginIsUnknownAfterItsTimeoutAndProvisoExits() async throws {
        try await withTestContainer {
            try await installPluginOnShare(timeLimit: "1s")
            try await expectWorkToStop("\(provisoRun) --while remote", outputContains: "did not")
        }
    }

    @Test func otherConditionsAreSupervisedWhileAPluginHangs() async throws {
        try await withTestContainer {
            try await installPluginOnShare(timeLimit: "1h")
            try await expectWorkToStop(
                "touch ok; \(provisoRun) --while remote --while path:ok", then: "sleep 3; rm ok",
                outputContains: "does not exist")
        }
    }

    @Test(arguments: ["after:first", "overdue:1d --with of=absent"])
    func recordConditionIsUnknownAfterItsTimeoutAndProvisoExits(condition: String) async throws {
        try await withTestContainer(.none, condition) {
            try await runScriptOrThrow("mount_nested_share; \(provisoRun) --name first -- true")
            try await expectWorkToStop("\(provisoRun) --while \(condition)", outputContains: "did not answer")
        }
    }

    @Test func subprocessBlockedInExecTimesOutAndProvisoExits() async throws {
        try await withTestContainer {
            try await runScriptOrThrow("mount_nested_share; cp /bin/sh real/interpreter")
            try await runScriptOrThrow(
                """
                printf '#!/home/tester/share/interpreter\\nexit 0\\n' >\(pluginDirectory)/local
                chmod +x \(pluginDirectory)/local
                echo '{"timeLimit": "1s", "interval": "2s"}' >\(pluginDirectory)/local.json
                """)
            try await expectWorkToStop("proviso run --lock k --while local", outputContains: "did not finish")
        }
    }

    private func installPluginOnShare(timeLimit: String) async throws {
        try await runScriptOrThrow(
            scriptFile("install-plugin-on-share", timeLimit))
    }

    /// Starts work under `command`, hangs the server, runs `script`, and expects Proviso to stop the work and exit.
    private func expectWorkToStop(
        _ command: String, then script: String = "true", outputContains text: String,
        at location: SourceLocation = #_sourceLocation
    ) async throws {
        let run = try Shell("\(command) -- sh -c 'echo started; exec sleep 1000'", allowsFinalFailure: true)
        try await run.wait(for: "started")
        try await runScriptOrThrow("sleep 0.5; \(hangServer); \(script)")
        try await run.expectExit(code: 76, outputContains: [text], at: location)
        try await expectScript("pgrep -x sleep", exitCode: 1, at: location)
        try await expectScript("proviso check --lock k", at: location)
        try await runScriptOrThrow("pkill -KILL -x bindfs")
    }
}
