import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem
import ProvisoTesting

/// A bash script that a test has started, under `set -euo pipefail`.
///
/// A failed step makes ``waitForExit()`` throw ``StepError``, also if it is in a subshell or a command substitution.
/// bash exempts `! command` and all but the last command of `a && b` from `set -e`, so separate steps with `;`,
/// and assert a failure with `expect-status` or `expect-failure` from `Tests/Container/bin`.
package final class Shell: Sendable {
    package struct Result: Sendable, CustomStringConvertible {
        package let status: ExitStatus
        package let output: String
        package let errorOutput: String

        package var code: Int32 { status.code }
        package var description: String { "\(status)\n\(output)\(errorOutput)" }
    }

    /// A step of `script` exited with a non-zero status that the script did not handle.
    package struct StepError: Error, CustomStringConvertible {
        let script: String
        let result: Result

        package var description: String { "A step failed in this script:\n\(script)\nThe script \(result)" }
    }

    private struct OutputCapture: Sendable {
        let reader: FileDescriptor
        let text: Watched<String> = Watched("")

        func drain() {
            text.update { text in
                var bytes: [UInt8] = []
                while let chunk = try? reader.readAvailable(), !chunk.isEmpty { bytes += chunk }
                text += String(decoding: bytes, as: UTF8.self)
            }
        }
    }

    /// The exit status and the message of `report_failed_step` in `prelude.sh`.
    private static let stepErrorStatus: Int32 = 99
    private static let stepErrorPrefix: String = "step failed at line"

    /// Has no newline, so that `$LINENO` is the line number in the test's script.
    private static let prelude: String =
        "source \(quoteForShell(projectDirectory))/Tests/ShellLibrary/prelude.sh;"

    private let script: String
    private let child: ChildProcess
    private let inputWriter: FileDescriptor
    private let captures: [OutputCapture]
    private let readerTask: Task<Void, Never>

    /// Starts `script`, which is killed when this object is deinitialized.
    ///
    /// - Parameter allowsFinalFailure: If true, a non-zero status of the last pipeline is the script's exit status
    ///   instead of a ``StepError``. The script must then end in a pipeline, not in a compound command, an `&&` or
    ///   `||` list, a here-document or a shell function. A script that ends in `exec` or `exit` does not need this.
    package init(_ script: String, allowsFinalFailure: Bool = false) throws {
        self.script = allowsFinalFailure ? script.replacing(/\s+$/, with: "") + " || exit" : script
        let inputPipe = try FileDescriptor.pipe()
        let outputPipe = try FileDescriptor.pipe()
        let errorPipe = try FileDescriptor.pipe()
        var launch = SpawnConfiguration(["bash", "-c", "\(Self.prelude) \(self.script)"])
        launch.descriptors = [inputPipe.reader, outputPipe.writer, errorPipe.writer]
        launch.processGroupMode = .newGroup
        child = try ChildProcess(launch)
        inputWriter = inputPipe.writer
        captures = [outputPipe, errorPipe].map { OutputCapture(reader: $0.reader) }
        for capture in captures { capture.reader.makeNonBlocking() }
        let streams = try captures.map { try $0.reader.events(.readable) }
        readerTask = Task { [captures] in
            for await _ in AsyncStream<Void>.merging(streams) { for capture in captures { capture.drain() } }
        }
    }

    deinit {
        readerTask.cancel()
        child.send(SIGKILL)
    }

    package var pid: Int32 { child.pid }

    /// The script's stdout so far, followed by its stderr.
    package var combinedOutput: String {
        for capture in captures { capture.drain() }
        return captures.map(\.text.value).joined()
    }

    package func send(_ signal: Int32) { child.send(signal) }

    package func writeInput(_ text: String) throws { try inputWriter.write(text.utf8) }

    /// Waits until `text` has appeared `count` times on one stream, and throws if the script exits first.
    package func wait(for text: String, count: Int = 1) async throws {
        let containsText: @Sendable (String) -> Bool = { $0.ranges(of: text).count >= count }
        await withThrowingTaskGroup(of: Void.self) { group in
            for capture in captures { group.addTask { try await capture.text.wait(until: containsText) } }
            group.addTask { _ = try await self.child.wait() }
            _ = await group.nextResult()
            group.cancelAll()
        }
        guard containsText(combinedOutput) else {
            throw ProvisoError(
                .failed, "expected \(count) of \(text.quoted) in the output, got:\n\(combinedOutput)")
        }
    }

    @discardableResult
    package func waitForExit() async throws -> Result {
        guard let status = try? await child.wait() else {
            throw ProvisoError(
                .failed, "the wait for the script to exit failed or was cancelled; output:\n\(combinedOutput)"
            )
        }
        for capture in captures { capture.drain() }
        let result = Result(
            status: status, output: captures[0].text.value, errorOutput: captures[1].text.value)
        // `set -u` exits without running the `ERR` trap, with a status that a test may expect.
        let messages = [Self.stepErrorPrefix, ": unbound variable"]
        if result.code == Self.stepErrorStatus || messages.contains(where: result.errorOutput.contains) {
            throw StepError(script: script, result: result)
        }
        return result
    }

    /// Waits for the script to exit, and returns a failure message unless every step succeeded, the exit status
    /// is `code`, and the output contains each of `texts`.
    package func findMismatch(code: Int32, texts: [String]) async throws -> String? {
        do {
            let result = try await waitForExit()
            let isMatch =
                result.code == code && texts.allSatisfy((result.output + result.errorOutput).contains)
            return isMatch
                ? nil
                : "Expected exit status \(code) and output containing \(texts), but the script \(result)"
        } catch let error as StepError {
            return error.description
        }
    }
}

/// Runs `script` and returns its result. Only its last pipeline may fail.
package func runScript(_ script: String) async throws -> Shell.Result {
    try await Shell(script, allowsFinalFailure: true).waitForExit()
}

/// Runs `script` and returns its stdout. Throws if any step fails.
@discardableResult
package func runScriptOrThrow(_ script: String) async throws -> String {
    let result = try await Shell(script).waitForExit()
    guard result.code == 0 else { throw ProvisoError(.failed, "\(script)\n\(result)") }
    return result.output
}
