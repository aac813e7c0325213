import Proviso
import ProvisoPlugins
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct InstalledPluginsTests {
    /// Installs `script` as the plugin `mine`, runs the shell command `setup` in its directory, and returns the verdict
    /// of `condition`.
    private func evaluatePlugin(
        script: String, manifest: String = "{}", setup: String = ":", condition: String = "mine"
    ) async throws -> Verdict {
        var verdict = Verdict.satisfied
        try await withTemporaryDirectory { directory in
            try await runScriptOrThrow(
                "cd \(directory); cat >mine.sh <<'END'\n#!/bin/sh\n\(script)\nEND\ncat >mine.json <<'END'\n\(manifest)\nEND\nchmod 755 mine.sh; chmod 644 mine.json; \(setup)"
            )
            let registry = ProviderRegistry([], fallingBackOn: InstalledPlugins(directories: [directory]))
            let pluginCondition = try await registry.makeCondition(ConditionRequest(condition))
            verdict = try await report(of: SilentCondition(pluginCondition)).conditions[0].verdict
        }
        return verdict
    }

    @Test(arguments: [
        ("echo fine", Verdict.Kind.satisfied, "fine"), ("echo busy; exit 1", .unmet, "busy"),
        ("echo busy >&2; exit 75", .unmet, "busy"),
        ("echo oops >&2; exit 1", .unknown, "oops; fix that error, or exit with 75"),
        ("exit 77", .refused, "returned refused"),
        ("exit 3", .unknown, "status 3"), ("kill -SEGV $$", .unknown, "crashed"),
        ("setsid sleep 1000 &", .unknown, "left processes behind"),
    ])
    func exitStatusMapsToVerdict(script: String, kind: Verdict.Kind, reason: String) async throws {
        let verdict = try await evaluatePlugin(script: script)
        #expect(verdict.kind == kind && verdict.reason.contains(reason), "\(verdict)")
    }

    @Test func promptingPluginIsUnmetDespiteStderrOutput() async throws {
        let script = "echo 'prompt required' >&2; exit 1"
        #expect(try await evaluatePlugin(script: script, manifest: "{prompts: true}").kind == .unmet)
    }

    @Test func argumentIsPassedWithoutShellExpansion() async throws {
        let verdict = try await evaluatePlugin(script: "echo \"[$1]\"; exit 1", condition: "Mine:$(id) *")
        #expect(verdict.reason.hasSuffix("[$(id) *]"))
    }

    @Test(arguments: [
        ("{}", "chmod o+w mine.sh", "writable by other users"),
        ("{}", "chmod o+w .", "writable by other users"),
        ("{}", "chmod -x mine.sh", "chmod"), ("{hlep: 'x'}", ":", "did you mean 'help'"),
        ("{", ":", "mine.json"),
    ])
    func loadFailureIsUnknownWithReason(manifest: String, setup: String, reason: String) async throws {
        let verdict = try await evaluatePlugin(script: "exit 0", manifest: manifest, setup: setup)
        #expect(verdict.kind == .unknown && verdict.reason.contains(reason), "\(verdict)")
    }
}
