import Glibc
@_spi(Providers) import Proviso

/// A started ``Subprocess``. Deinitialization closes its parent-death pipe, which terminates it.
package final class RunningSubprocess: Sendable {
    private let child: ChildProcess
    private let output: OutputCapture
    private let errorOutput: OutputCapture
    /// The read end of the parent-death pipe, retained to disarm the pipe if descendants may outlive the subprocess.
    private let parentDeathPipe: FileDescriptor?

    package init(_ subprocess: Subprocess) throws {
        let parentDeathPipe = try FileDescriptor.pipe()
        let outputPipe = try FileDescriptor.pipe()
        output = OutputCapture(reader: outputPipe.reader, truncatesOutput: subprocess.hasSideEffects)
        let errorPipe = try FileDescriptor.pipe()
        errorOutput = OutputCapture(reader: errorPipe.reader, truncatesOutput: subprocess.hasSideEffects)
        child = try subprocess.start(
            output: outputPipe.writer, errorOutput: errorPipe.writer, parentDeathPipe: parentDeathPipe)
        self.parentDeathPipe = subprocess.hasSideEffects ? parentDeathPipe.reader : nil
    }

    /// Waits for the subprocess to exit. It throws the same errors as ``Subprocess/run(timeout:clock:)``.
    package func waitForResult(timeout: Duration?, clock: OperationClock) async throws -> Subprocess.Result {
        let status = try await captureOutput(timeout: timeout, clock: clock, until: child.wait)
        do {
            if let parentDeathPipe {
                _ = fcntl(parentDeathPipe.rawValue, F_SETFL, 0)
            } else if child.mayHaveDescendants {
                try await checkForOrphans()
            }
            return Subprocess.Result(
                status: status, output: try output.finish(), errorOutput: try errorOutput.finish())
        } catch {
            await child.tearDown(grace: Subprocess.gracePeriod)
            throw error
        }
    }

    /// Captures output until `event` returns. If that throws or exceeds `timeout`, the subprocess is terminated.
    package func captureOutput<Success: Sendable>(
        timeout: Duration?, clock: OperationClock,
        until event: @escaping @Sendable () async throws -> Success
    ) async throws -> Success {
        do {
            return try await clock.withOptionalTimeout(timeout) { [output, errorOutput] in
                try await withThrowingTaskGroup(of: Success?.self) { group in
                    defer { group.cancelAll() }
                    group.addTask { .some(try await event()) }
                    for capture in [output, errorOutput] {
                        group.addTask {
                            try await capture.readToEnd()
                            return .none
                        }
                    }
                    for try await case let result? in group { return result }
                    throw CancellationError()
                }
            }
        } catch {
            await child.tearDown(grace: Subprocess.gracePeriod)
            throw error
        }
    }

    /// Throws ``OrphanedProcessesError`` unless all descendants exit within one second.
    private func checkForOrphans() async throws {
        do {
            // The other processes of a pipeline may exit slightly later than the subprocess.
            try await OperationClock.system.limit(to: .seconds(1)) { [child] in
                try await child.scope?.waitUntilEmpty()
            }
        } catch is TimeoutError {
            let names = child.scope?.members.compactMap { ProcessStatus(pid: $0)?.name.controlEscaped } ?? []
            throw OrphanedProcessesError(names: Set(names).sorted())
        }
    }
}

/// Descendants outlived a subprocess. The description follows the program's name in a message.
package struct OrphanedProcessesError: Error, CustomStringConvertible {
    let names: [String]

    package var description: String {
        "left processes behind (\(names.joined(separator: ", "))); it must wait for its child processes"
    }
}
