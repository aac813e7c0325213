import Glibc
@_spi(Providers) import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// The working directory and environment variables of a task's command and conditions.
package struct TaskEnvironment: Sendable {
    /// The timeout for loading, because the files may be on an unresponsive file server.
    private static let loadTimeout: Duration = .seconds(10)
    private static let assignmentSyntaxMessage: String =
        "expected KEY=VALUE, with KEY matching [A-Za-z_][A-Za-z0-9_]*"

    package let directory: String
    /// The variables in file order. The last assignment to a key takes precedence.
    private(set) var variables: [(key: String, value: String)] = []
    /// The subset of `variables` that comes from `env-file` settings.
    package private(set) var fileVariables: [(key: String, value: String)] = []
    private let directories: StandardDirectories

    /// Reads the `directory`, `env` and `env-file` settings of `task`. Performs blocking I/O.
    ///
    /// - Throws: The first error, with its line number. A system task is also checked by ``SystemTaskValidator``.
    package init(of task: SavedTask, in context: RunContext) throws {
        let isSystemTask = context.scope == .system
        directories = context.directories
        directory = try directories.resolve(
            task.file[.directory]?.value ?? (isSystemTask ? "/" : "~"),
            from: isSystemTask ? "" : directories.home())
        try requireDirectory(of: task, context.registry)
        for setting in task.file.settings {
            do {
                if setting.option == .env { variables.append(try Self.parseAssignment(setting.value)) }
                guard setting.option == .envFile else { continue }
                let path = try resolve(setting.value)
                if isSystemTask { try PathPermissionValidator.validate(path, label: "file") }
                let assignments = try Self.readAssignments(in: path)
                variables += assignments
                fileVariables += assignments
            } catch {
                throw task.file.wrapError(error, on: setting.line)
            }
        }
        if isSystemTask {
            try SystemTaskValidator(task: task, environment: self, registry: context.registry).validate()
        }
    }

    /// Reads the settings of `task` on a background thread. Throws a `timedOut` error after `loadTimeout`.
    package static func load(of task: SavedTask, in context: RunContext) async throws -> TaskEnvironment {
        do {
            return try await OperationClock.system.limit(to: loadTimeout) {
                try await withoutBlocking { try TaskEnvironment(of: task, in: context) }
            }
        } catch let error as TimeoutError {
            throw ProvisoError(
                .timedOut,
                "accessing the directory or an env-file of \(task.name) timed out after \(error.limit.text); check its file server"
            )
        }
    }

    /// Returns the task's value for `variable`, or `nil` if the task does not set it.
    package func value(of variable: String) -> String? { variables.last { $0.key == variable }?.value }

    /// Returns `context` with the task's working directory, and with the task's variables merged over `base`.
    package func apply(to context: RunContext, base: [String: String]) -> RunContext {
        context.with(
            workingDirectory: directory, environment: base.merging(variables + [("PWD", directory)]) { $1 })
    }

    /// The directories of the task's `PATH`, or the system's program directories if it does not set one.
    var searchPath: [String] {
        value(of: "PATH")?.split(separator: ":", omittingEmptySubsequences: false).map(String.init)
            ?? SystemScope.programDirectories
    }

    /// Returns whether `name` currently resolves to an executable file in the task's search path.
    package func hasProgram(_ name: String) -> Bool {
        (try? candidatePaths(of: name, from: directory))?.contains { access($0, X_OK) == 0 } == true
    }

    /// Returns the paths, in order, that a shell with working directory `directory` tries for `program`.
    func candidatePaths(of program: String, from directory: String) throws -> [String] {
        try (program.hasSlash ? [program] : searchPath.map { "\($0.isEmpty ? "." : $0)/\(program)" })
            .map { try resolve($0, from: directory) }
    }

    /// Returns `path` as an absolute path, resolved against `base` or, by default, the task's working directory.
    func resolve(_ path: String, from base: String? = nil) throws -> String {
        try directories.resolve(path, from: base ?? directory)
    }

    /// Parses `KEY=VALUE`. The error omits `text`, because the value may be a secret.
    static func parseAssignment(_ text: String) throws(RequestError) -> (key: String, value: String) {
        let parts = text.unicodeScalars.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
            .map(String.init)
        guard parts.count == 2, case let key = parts[0].trimmed, key.first?.isNumber == false,
            key.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "_") })
        else { throw RequestError(assignmentSyntaxMessage) }
        return (key, parts[1])
    }

    /// Throws if the working directory is inaccessible.
    ///
    /// The check is skipped for a task with a path or mount condition, which may be waiting for that directory.
    private func requireDirectory(of task: SavedTask, _ registry: ProviderRegistry) throws {
        guard let setting = task.file[.directory],
            try !task.makePlan().gate.requests.contains(where: {
                registry.descriptionWithoutLoading(of: $0.name).traits.contains(.takesPath)
            }),
            access(directory + "/.", X_OK) != 0
        else { return }
        let failure = SystemError("enter \(directory.controlEscaped)", code: errno)
        throw task.file.wrapError(
            failure, on: setting.line, remedy: "create that directory, or change the 'directory' setting")
    }

    /// Parses the `env-file` at `path`. Each line is a shell-style `KEY=VALUE` assignment, without expansion.
    private static func readAssignments(in path: String) throws -> [(key: String, value: String)] {
        let bytes = try FileDescriptor.contents(of: path, limit: TaskFile.sizeLimit)
        guard bytes.count <= TaskFile.sizeLimit, !bytes.contains(0),
            let text = String(validating: bytes, as: UTF8.self)
        else { throw RequestError("\(path.controlEscaped) is not UTF-8 text of at most 64 KiB") }
        let lines = text.split(omittingEmptySubsequences: false) { $0 == "\n" || $0 == "\r\n" }.map(\.trimmed)
        return try lines.enumerated().filter { !$1.isEmpty && !$1.hasPrefix("#") }.map { index, line in
            let makeError = {
                RequestError(wrapping: RequestError($0), at: FileLocation(path: path, line: index + 1))
            }
            guard let (key, rawValue) = try? parseAssignment(String(line.trimmingPrefix("export "))) else {
                throw makeError(assignmentSyntaxMessage)
            }
            let value = rawValue.trimmed
            let quote = value.first.flatMap { "\"'".contains($0) ? $0 : nil }
            guard quote == nil || (value.count > 1 && value.last == quote) else {
                throw makeError("unterminated quote in the value of \(key)")
            }
            guard quote == "'" || !value.contains("$") else {
                throw makeError("$ is not expanded here; use a literal value, or single quotes")
            }
            return (key, quote == nil ? value : String(value.dropFirst().dropLast()))
        }
    }
}

extension StandardDirectories {
    /// Expands a leading `~` in `path` to the home directory, and resolves a relative path against `base`.
    fileprivate func resolve(_ path: String, from base: String) throws -> String {
        if path == "~" || path.utf8.starts(with: "~/".utf8) {
            return try home() + String(path.unicodeScalars.dropFirst())
        }
        return path.isAbsolutePath ? path : "\(base == "/" ? "" : base)/\(path)"
    }
}
