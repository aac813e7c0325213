import Glibc
@_spi(Providers) import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// Verifies that only root can modify the programs and directories that a system task uses.
///
/// It protects against configuration errors by the administrator. It cannot check what a program does with its
/// arguments.
package struct SystemTaskValidator {
    /// The kernel's maximum nesting depth for `#!` interpreters.
    private static let interpreterLimit: Int = 4

    let task: SavedTask
    let environment: TaskEnvironment
    let registry: ProviderRegistry

    /// The sorted paths in the task's arguments and variables that a non-root user can modify.
    package var userWritablePaths: [String] {
        let arguments = task.file.settings.flatMap(tokenize).filter { !$0.isCommand }.map(\.text)
        let paths = (arguments + environment.variables.map(\.value)).flatMap { text in
            [text] + text.split { $0.isWhitespace || "=:,".contains($0) }.map(String.init)
        }
        let isDevice = { (path: String) in
            ["/dev/", "/proc/", "/sys/"].contains(where: path.hasPrefix) && !path.hasPrefix("/dev/shm")
        }
        let resolvedPaths = paths.compactMap { path in
            (try? environment.resolve(path)).flatMap { path.hasSlash || access($0, F_OK) == 0 ? $0 : nil }
        }
        return Set(resolvedPaths).filter {
            !isDevice($0)
                && (try? PathPermissionValidator.validate($0, label: "path", expecting: .anyType)) == nil
        }.sorted()
    }

    /// Validates the Proviso executable, each setting and each `PATH` directory.
    ///
    /// - Throws: The first error, with its line number if it comes from a setting.
    func validate() throws {
        try PathPermissionValidator.validate(CurrentExecutable.path(), label: "program")
        try validateSettings()
    }

    /// Throws an error for the first setting or `PATH` directory that lets another user choose what runs.
    func validateSettings() throws {
        for setting in task.file.settings {
            do { try validate(setting) } catch { throw task.file.wrapError(error, on: setting.line) }
        }
        for directory in environment.searchPath {
            try PathPermissionValidator.validate(
                environment.resolve(directory), label: "PATH directory", expecting: .anyType)
        }
    }

    private func validate(_ setting: TaskFile.Setting) throws {
        if setting.option == .directory {
            try PathPermissionValidator.validate(
                environment.directory, label: "directory", expecting: .directory)
        }
        if traits(of: setting).contains(.authorizes) {
            throw RequestError(
                .conflict,
                "root always passes \(setting.value.quoted); use 'allow' to restrict who may start the task")
        }
        let tokens = tokenize(setting)
        var directory = environment.directory
        for (index, token) in tokens.enumerated() where token.isCommand {
            guard token.isLiteral else {
                throw RequestError(
                    .notPermitted,
                    "command name \(token.text.quoted) requires shell expansion; a system task needs a literal program name or path"
                )
            }
            if token.text == "cd", let next = tokens.dropFirst(index + 1).first {
                directory = next.isLiteral ? try environment.resolve(next.text, from: directory) : next.text
            }
            try validate(
                program: token.text, from: directory,
                mayBeBuiltIn: index == 0 || tokens[index - 1].text != "exec")
        }
    }

    /// Resolves `program` and validates the permissions of the file and, recursively, of its interpreters.
    ///
    /// An explicit path must exist, because a file system that is mounted later could supply any user's file at that
    /// path.
    private func validate(program: String, from directory: String, mayBeBuiltIn: Bool = false, depth: Int = 0)
        throws
    {
        let candidates = try environment.candidatePaths(of: program, from: directory)
        guard let path = program.hasSlash ? candidates[0] : candidates.first(where: { access($0, X_OK) == 0 })
        else {
            guard !mayBeBuiltIn else { return }
            throw RequestError(
                .unknownName,
                "there is no program \(program.quoted) in the task's PATH; use an absolute path")
        }
        let label = depth == 0 ? "program" : "interpreter"
        do { try PathPermissionValidator.validate(path, label: label) } catch {
            throw RequestError(
                .notPermitted, underlying: error,
                remedy: "copy your script to /usr/local/sbin with 'sudo install'")
        }
        for interpreter in depth < Self.interpreterLimit ? Self.interpreters(of: path) : [] {
            try validate(program: interpreter, from: directory, depth: depth + 1)
        }
    }

    private func traits(of setting: TaskFile.Setting) -> Set<ProviderDescription.Trait> {
        setting.option.value == .condition
            ? registry.descriptionWithoutLoading(of: ConditionRequest(setting.value).name).traits : []
    }

    /// Tokenizes the shell command of `setting`. Returns no tokens if the setting does not run a program.
    private func tokenize(_ setting: TaskFile.Setting) -> [ShellTokenizer.Token] {
        if setting.option == .run { return ShellTokenizer(setting.value).tokens }
        return traits(of: setting).contains(.runsProgram)
            ? ShellTokenizer(ConditionRequest(setting.value).argument).tokens : []
    }

    /// Returns the interpreter on the `#!` line of `script` and, if that is `env`, the program that `env` runs.
    private static func interpreters(of script: String) -> [String] {
        guard let header = try? FileDescriptor.contents(of: script, limit: 0), header.starts(with: "#!".utf8)
        else { return [] }
        let fields = String(decoding: header.dropFirst(2).prefix { $0 != UInt8(ascii: "\n") }, as: UTF8.self)
            .split(whereSeparator: \.isWhitespace).map(String.init)
        let programs = fields.filter { !$0.hasPrefix("-") && !$0.contains("=") }
        return Array(programs.prefix(fields.first?.hasSuffix("/env") == true ? 2 : 1))
    }
}

extension SystemTaskValidator {
    /// Loads and validates the environment of `task`. Performs blocking I/O.
    package init(_ task: SavedTask, in context: RunContext) throws {
        self.init(task: task, environment: try .init(of: task, in: context), registry: context.registry)
    }
}
