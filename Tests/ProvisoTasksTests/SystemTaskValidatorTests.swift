import Glibc
import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

@testable import ProvisoTasks

/// The validator trusts root and the current user, so a world-writable file stands for one that another user controls.
@Suite(.timeLimit(.minutes(1)))
struct SystemTaskValidatorTests {
    private let context: RunContext = RunContext(
        scope: .system,
        registry: ProviderRegistry([
            BlockProvider(name: "command", help: "", traits: [.runsProgram]) { _ in BlockCondition { true } },
            BlockProvider(name: "polkit", help: "", traits: [.authorizes]) { _ in BlockCondition { true } },
        ]))

    /// Calls `body` with a validator for `text`, in which `DIR` is a directory with secure and insecure files.
    private func withValidator(
        _ text: String, _ body: (SystemTaskValidator, _ directory: String) throws -> Void
    ) async throws {
        try await withTemporaryDirectory { directory in
            try await runScriptOrThrow(
                """
                cd \(directory); install -d -m 777 shared; echo '#!\(directory)/writable' >script; chmod 755 script
                install -m 755 /dev/null secure; install -m 777 /dev/null writable
                """)
            let file = try TaskFile(Array(text.replacing("DIR", with: directory).utf8), at: "a.task")
            let task = try SavedTask(TaskName("a"), file, in: .system)
            // In the system scope this initializer would also validate the test executable's own path.
            let environment = try TaskEnvironment(
                of: task, in: RunContext(scope: .user, registry: context.registry))
            try body(
                SystemTaskValidator(task: task, environment: environment, registry: context.registry),
                directory)
        }
    }

    @Test(arguments: ["run DIR/secure", "run cd DIR; ./secure | cat", "if command:DIR/secure\nrun true"])
    func programThatNoOtherUserCanModifyIsAccepted(text: String) async throws {
        try await withValidator(text) { validator, _ in
            #expect(throws: Never.self) { try validator.validateSettings() }
        }
    }

    @Test(arguments: [
        ("run DIR/writable", RequestError.Code.notPermitted), ("run true && DIR/writable", .notPermitted),
        ("run cd DIR; ./writable", .notPermitted), ("run DIR/script", .notPermitted),
        ("run DIR/missing", .notPermitted),
        ("run $PROGRAM", .notPermitted), ("if command:DIR/writable\nrun true", .notPermitted),
        ("directory DIR/shared\nrun true", .notPermitted), ("env PATH=DIR/shared\nrun true", .notPermitted),
        ("run exec no-such-program", .unknownName), ("if polkit:a\nrun true", .conflict),
    ])
    func settingThatAnotherUserCouldControlIsRejected(text: String, code: RequestError.Code) async throws {
        try await withValidator(text) { validator, _ in
            #expect(#expect(throws: RequestError.self) { try validator.validateSettings() }?.code == code)
        }
    }

    @Test func writableArgumentIsReported() async throws {
        try await withValidator("run DIR/secure DIR/secure --input=DIR/writable /dev/null") {
            validator, directory in
            let paths = validator.userWritablePaths.filter { $0.hasPrefix(directory) || $0 == "/dev/null" }
            #expect(paths == [directory + "/writable"])
        }
    }
}
