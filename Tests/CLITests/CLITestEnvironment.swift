import Proviso
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

/// A temporary home directory in which the debug build of `proviso` runs as the current user.
struct CLITestEnvironment: Sendable {
    let directory: String

    static func withInstance(_ body: (CLITestEnvironment) async throws -> Void) async throws {
        try await withTemporaryDirectory { directory in
            let environment = CLITestEnvironment(directory: directory)
            try await body(environment)
            try await environment.expectScript("rm -f /dev/shm/proviso-$UID/*$LOCK*")
        }
    }

    /// Starts `script` in the environment that `Tests/ShellLibrary/cli-environment.sh` describes.
    func start(_ script: String, allowsFinalFailure: Bool = false) throws -> Shell {
        let testExecutable = try #require(linkTarget(of: "/proc/self/exe"))
        let project = quoteForShell(projectDirectory)
        let arguments = [projectDirectory, testExecutable, directory].map(quoteForShell).joined(
            separator: " ")
        return try Shell(
            "source \(project)/Tests/ShellLibrary/cli-environment.sh \(arguments); \(script)",
            allowsFinalFailure: allowsFinalFailure)
    }

    /// Runs `script`, and expects it to exit with `code` and to print each of `texts` on stdout or stderr.
    ///
    /// A non-zero `code` must be the status of the last pipeline. Every earlier step must succeed.
    func expectScript(
        _ script: String, exitCode code: Int32 = 0, outputContains texts: String...,
        at location: SourceLocation = #_sourceLocation
    ) async throws {
        let shell = try start(script, allowsFinalFailure: code != 0)
        if let message = try await shell.findMismatch(code: code, texts: texts) {
            Issue.record("\(message)", sourceLocation: location)
        }
    }
}

/// Verifies that the harness detects failed steps.
@Suite(.timeLimit(.minutes(5)))
struct ShellHarnessTests {
    @Test(arguments: [
        ("false; true", 0), ("false | cat", 0), ("echo $(false)", 0), ("(false; true) & wait", 0),
        ("{ false; true; } 2>/dev/null", 0), ("echo $UNDEFINED; false", 1), ("false; false", 1),
        ("expect-failure true", 0), ("expect-failure no-such-command", 0), ("expect-status 2 false", 0),
    ])
    func failedStepIsReported(script: String, code: Int32) async throws {
        try await CLITestEnvironment.withInstance { environment in
            let shell = try environment.start(script, allowsFinalFailure: code != 0)
            #expect(try await shell.findMismatch(code: code, texts: []) != nil)
        }
    }

    @Test func stepErrorNamesTheLineAndTheCommand() async throws {
        let error = await #expect(throws: Shell.StepError.self) {
            try await runScript("true\ntest a = b\nfalse")
        }
        #expect(error?.description.contains("line 2 with status 1: test a = b") == true)
    }

    @Test(arguments: ["command", "pipeline", "substitution", "function"])
    func failedStepInScriptFileIsReportedWithItsLine(kind: String) async throws {
        try await CLITestEnvironment.withInstance { environment in
            let shell = try environment.start(scriptFile("fail-step", kind), allowsFinalFailure: true)
            let message = try #require(await shell.findMismatch(code: 1, texts: []))
            #expect(message.contains(/fail-step\.sh(: step failed at line |:)[5-8]\b/), "\(message)")
        }
    }

    @Test func lockFilesAreCreatedInTemporaryHome() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                "proviso run --lock $LOCK -- true; ls .local/state/proviso/locks/*/$LOCK.lock")
        }
    }

    @Test func expectedFailuresAreAccepted() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                "expect-failure false; expect-status 3 sh -c 'exit 3'; sh -c 'exit 4'\n", exitCode: 4)
        }
    }
}
