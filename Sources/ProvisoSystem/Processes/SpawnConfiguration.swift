import CProviso
import Glibc
@_spi(Providers) import Proviso

/// The arguments, environment and descriptors with which to spawn a program. No shell is involved.
package struct SpawnConfiguration: Sendable {
    /// The process group of the child.
    package enum ProcessGroupMode: Sendable {
        /// The parent's process group, in which the child can use the terminal and receives its signals.
        case inheritedGroup
        /// A new process group that the child leads.
        case newGroup
    }

    /// The program and its arguments, as bytes that need not be valid UTF-8.
    package var arguments: [[UInt8]]
    /// The child's working directory, or `nil` to inherit it.
    package var workingDirectory: String?
    /// Variables that are added to this process's environment, or override it.
    package var environment: [String: String] = [:]
    /// A variable is not inherited if its name starts with one of these prefixes.
    package var excludedVariablePrefixes: [String] = []
    /// The child's descriptors by number. A `nil` element is inherited, and all further descriptors are closed.
    ///
    /// If the array is `nil`, the child gets the descriptors and the signal state that this process inherited.
    package var descriptors: [FileDescriptor?]?
    /// Replacements for the standard streams, if `descriptors` is `nil`.
    package var standardStreams: [FileDescriptor?] = []
    package var processGroupMode: ProcessGroupMode = .inheritedGroup
    /// The signal that the child, or its new process group, receives when the parent-death pipe closes: when its
    /// ``ChildProcess`` is deinitialized or this process dies. Only a ``Subprocess`` has that pipe.
    var parentDeathSignal: Int32?
    /// A terminal whose foreground process group becomes the child's new group.
    package var terminal: FileDescriptor?
    /// The directory of the cgroup in which to start the child.
    var controlGroup: FileDescriptor?

    package init(_ arguments: [[UInt8]], in workingDirectory: String? = nil) {
        self.arguments = arguments
        self.workingDirectory = workingDirectory
    }

    package init(_ arguments: [String]) { self.init(arguments.map { Array($0.utf8) }) }

    package var programName: String { String(decoding: arguments.first ?? [], as: UTF8.self) }

    /// Replaces this process with the program through `execvp`, with the inherited signal state and descriptor limit.
    package func replaceProcess() throws -> Never {
        let argv = try makeCStrings(arguments)
        var code: Int32 = 0
        DescriptorLimit.restore()
        Signals.withInheritedState {
            if let program = argv.vector[0] { execvp(program, argv.vector) }
            code = errno
        }
        withExtendedLifetime(argv) {}
        throw makeError(proviso_spawn_error(code: code, is_exec_error: true))
    }

    /// Calls `body` with the equivalent C structure, which is valid only during the call. `parentDeathPipe` is the
    /// pipe's read end.
    func withCConfiguration(
        parentDeathPipe: FileDescriptor? = nil, _ body: (UnsafePointer<proviso_spawn_config>) -> pid_t
    ) throws -> pid_t {
        var options = proviso_spawn_config()
        if descriptors == nil {
            let inherited = Signals.inherited.current
            options.mask = inherited.mask
            options.ignores_child_signal = inherited.ignoresChildSignal
        }
        let rawDescriptors = (descriptors ?? standardStreams).map { $0?.rawValue ?? -1 }
        options.descriptor_count = Int32(rawDescriptors.count)
        options.closes_other_descriptors = descriptors != nil
        options.descriptor_limit = DescriptorLimit.inherited.current
        options.creates_process_group = processGroupMode == .newGroup
        options.parent_death_pipe = parentDeathPipe?.rawValue ?? -1
        options.parent_death_signal = parentDeathSignal ?? 0
        options.terminal = terminal?.rawValue ?? -1
        options.control_group = controlGroup?.rawValue ?? -1
        let argv = try makeCStrings(arguments)
        let envp =
            environment.isEmpty && excludedVariablePrefixes.isEmpty ? nil : try makeCStrings(fullEnvironment)
        options.program = UnsafePointer(argv.vector[0])
        options.arguments = UnsafePointer(argv.vector)
        options.environment = UnsafePointer(envp?.vector ?? environ)
        let directory = try workingDirectory.map { try makeCStrings([Array($0.utf8)]) }
        options.working_directory = UnsafePointer(directory?.vector[0])
        defer { withExtendedLifetime((self, parentDeathPipe, argv, envp, directory)) {} }
        return rawDescriptors.withUnsafeBufferPointer { rawDescriptors in
            options.descriptors = rawDescriptors.baseAddress
            return withUnsafePointer(to: options, body)
        }
    }

    /// Converts `failure` to a ``LaunchError`` if the program cannot be executed, and to a ``SystemError`` if the setup
    /// failed or memory, processes or descriptors are exhausted.
    func makeError(_ failure: proviso_spawn_error) -> any Error {
        if let workingDirectory, !failure.is_exec_error, access(workingDirectory + "/.", X_OK) != 0 {
            return SystemError("enter \(workingDirectory.controlEscaped)", code: failure.code)
        }
        return failure.is_exec_error && ![EMFILE, ENFILE, ENOMEM, EAGAIN].contains(failure.code)
            ? LaunchError(program: programName, code: failure.code)
            : SystemError("start a process", code: failure.code)
    }

    private var fullEnvironment: [[UInt8]] {
        let excluded = excludedVariablePrefixes + environment.keys.map { $0 + "=" }
        let inherited = sequence(first: environ, next: { $0 + 1 }).lazy.map(\.pointee).prefix { $0 != nil }
            .compactMap { $0.map { Array(UnsafeRawBufferPointer(start: $0, count: strlen($0))) } }
        return inherited.filter { entry in !excluded.contains { entry.starts(with: $0.utf8) } }
            + environment.map { Array("\($0)=\($1)".utf8) }
    }

    /// Converts `strings` to C strings. Throws if one contains a NUL byte, or if `arguments` is empty.
    private func makeCStrings(_ strings: [[UInt8]]) throws(RequestError) -> CStrings {
        guard !arguments.isEmpty else { throw RequestError(.missingValue, "there is no command to run") }
        guard !strings.contains(where: { $0.contains(0) }) else {
            throw RequestError(
                "an argument, variable or directory of \(programName.quoted) contains a NUL character")
        }
        return CStrings(strings)
    }
}

/// A program could not be started.
public struct LaunchError: Error, Hashable, CustomStringConvertible {
    /// The program's name or path, as the caller specified it.
    public let program: String
    /// The `errno`.
    public let code: Int32

    /// A message with the program and the reason.
    public var description: String { "cannot run \(program.quoted): \(reason)" }

    package var reason: String {
        code == ENOENT && access(program, F_OK) == 0 && program.hasSlash
            ? "its interpreter was not found; check that its #! line is right and does not end in CRLF"
            : String(cString: strerror(code))
    }
}
