import Glibc
@_spi(Providers) import Proviso

/// The configuration of a program that a condition runs, such as a check command or a plugin.
///
/// The program inherits no descriptors, not even standard input, and is terminated if this process dies.
@_spi(Providers) public struct Subprocess: Hashable, Sendable {
    /// The exit status and the captured output of a subprocess.
    public struct Result: Sendable {
        /// The exit status.
        public let status: ExitStatus
        /// The captured standard output.
        public let output: String
        /// The captured standard error.
        public let errorOutput: String

        /// The first non-empty line of `output`, or else the last of `errorOutput`.
        public var message: String? { Self.lines(of: output).first ?? Self.lines(of: errorOutput).last }

        /// The last non-empty line of `errorOutput`, or else the first of `output`.
        public var errorMessage: String? { Self.lines(of: errorOutput).last ?? message }

        /// Whether the program was killed by a signal, or exited with 1 and wrote to standard error.
        public var hasCrashed: Bool {
            guard case .exited(let code) = status else { return true }
            return code == 1 && !errorOutput.allSatisfy(\.isWhitespace)
        }

        /// Whether the program reported an unmet condition: exit code 75, or 1 with nothing on standard error.
        public var isUnmet: Bool { status == .exited(75) || (status == .exited(1) && !hasCrashed) }

        /// The exit status and the error message of a check that gave no verdict, to follow its name in a message.
        public var failureDescription: String {
            let remedy = status == .exited(1) ? "; fix that error, or exit with 75 to report unmet" : ""
            return "\(status)" + (errorMessage.map { ": \($0)" } ?? "") + remedy
        }

        private static func lines(of text: String) -> [String] {
            text.split(whereSeparator: \.isNewline).map { String($0.trimmed.unicodeScalars.prefix(1000)) }
                .filter { !$0.isEmpty }
        }
    }

    /// The maximum number of bytes that are captured from each of standard output and standard error.
    public static let outputLimit: Int = 64 * 1024
    /// The time between SIGTERM and SIGKILL, in which a subprocess can close its prompt or clean up.
    static let gracePeriod: Duration = .seconds(2)

    /// The program, which is looked up in `PATH`, and its arguments.
    public var arguments: [String]
    /// The working directory, or `nil` to inherit it.
    public var workingDirectory: String?
    /// Variables that are added to this process's environment, or override it.
    public var environment: [String: String] = [:]
    /// A variable is not inherited if its name starts with one of these prefixes.
    public var excludedVariablePrefixes: [String] = []
    /// Whether it stays in this process's process group, so that it can prompt on the terminal.
    public var usesTerminal: Bool = false
    /// Whether it performs an action instead of a check. If so, excess output is discarded and it may leave a daemon
    /// running; otherwise both are errors.
    public var hasSideEffects: Bool = false
    /// The standard input, or `nil` for `/dev/null`.
    package var input: FileDescriptor?

    /// Creates a configuration that executes `arguments` without a shell.
    public init(_ arguments: [String]) { self.arguments = arguments }

    /// Runs the program until it exits, and returns its status and output.
    ///
    /// - Throws: If it cannot start, exceeds `timeout` or ``outputLimit``, or leaves processes running. All of its
    ///   processes are terminated first. The text of the last three errors follows the program's name in a message.
    public func run(timeout: Duration?, clock: OperationClock) async throws -> Result {
        try await RunningSubprocess(self).waitForResult(timeout: timeout, clock: clock)
    }

    /// Starts the program, and returns a stream that yields whenever it writes to standard output.
    ///
    /// The stream finishes when the program exits or cannot be executed. Cancelling the stream terminates the program.
    public func watch() throws -> AsyncStream<Void> {
        let (reader, writer) = try FileDescriptor.pipe()
        let child = try start(output: writer, errorOutput: nil)
        return .signalling { signal in
            while let bytes = try? await reader.read(), !bytes.isEmpty {
                signal()
                // Limits the rate to 10 events a second. A program that writes continuously blocks on its pipe.
                try? await OperationClock.system.sleep(for: .milliseconds(100))
            }
            await child.tearDown(grace: Self.gracePeriod)
        }
    }

    /// Starts the program, waits until it signals readiness by closing descriptor 3, runs `body`, and terminates it.
    public func whileRunning<Success>(_ body: () async throws -> Success) async throws -> Success {
        var pipe = Optional(try FileDescriptor.pipe())
        let child = try start(output: nil, errorOutput: nil, readinessPipe: pipe?.writer)
        let outcome: Swift.Result<Success, any Error>
        do {
            if let reader = pipe.take()?.reader { _ = try await reader.read() }
            try child.checkLaunchError()
            outcome = .success(try await body())
        } catch {
            outcome = .failure(error)
        }
        await child.tearDown(grace: Self.gracePeriod)
        return try outcome.get()
    }

    /// Spawns the program without waiting for its `exec`. ``ChildProcess/wait()`` throws if that fails.
    ///
    /// A `nil` stream is `/dev/null`, and `readinessPipe` becomes descriptor 3. The caller can retain the read end of
    /// `parentDeathPipe`, and disarm the pipe by clearing `O_ASYNC` on it.
    func start(
        output: FileDescriptor?, errorOutput: FileDescriptor?, readinessPipe: FileDescriptor? = nil,
        parentDeathPipe: (reader: FileDescriptor, writer: FileDescriptor)? = nil
    ) throws -> ChildProcess {
        let devNull = try FileDescriptor(opening: "/dev/null", flags: O_RDWR)
        var configuration = SpawnConfiguration(arguments)
        configuration.workingDirectory = workingDirectory
        configuration.environment = environment
        configuration.excludedVariablePrefixes = excludedVariablePrefixes
        configuration.descriptors = [input ?? devNull, output ?? devNull, errorOutput ?? devNull]
        if let readinessPipe { configuration.descriptors?.append(readinessPipe) }
        configuration.processGroupMode = usesTerminal ? .inheritedGroup : .newGroup
        configuration.parentDeathSignal = usesTerminal ? SIGTERM : SIGKILL
        let (reader, writer) = try parentDeathPipe ?? FileDescriptor.pipe()
        let spawn = try PendingSpawn(configuration, parentDeathPipe: reader)
        let scope = SubprocessScope(root: spawn.pid, isGroupLeader: !usesTerminal, parentDeathPipe: writer)
        return try ChildProcess(
            adopting: spawn.pid, scope: scope, parentDeathPipe: writer, pendingSpawn: spawn)
    }
}

extension OperationClock {
    /// Runs `body` with `timeout`, unless that is `nil`. The timeout error's text follows a program's name in a
    /// message.
    package func withOptionalTimeout<Success: Sendable>(
        _ timeout: Duration?, _ body: @escaping @Sendable () async throws -> Success
    ) async throws -> Success {
        guard let timeout else { return try await body() }
        do {
            return try await limit(to: timeout, body)
        } catch let error as TimeoutError {
            throw ProvisoError(.timedOut, "did not finish within \(error.limit.text)")
        }
    }
}
