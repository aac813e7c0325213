import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// Creates, edits and validates the file of one task. An invalid file is never saved.
package struct TaskEditor: Sendable {
    package typealias Setting = (option: CommandOption, value: String)

    private let name: TaskName
    private let context: RunContext
    private let store: TaskStore
    private let console: any RunConsole

    /// Creates an editor for the task `name`, which prints warnings to `console`.
    package init(_ name: TaskName, in context: RunContext, console: any RunConsole) throws {
        self.name = name
        self.context = context
        self.console = console
        store = try TaskStore(in: context)
    }

    /// Saves a new task with `options` that runs `command`, and returns it. Throws if it is invalid or exists already.
    ///
    /// `command` is an argument vector, and must not be empty.
    package func add(options: [Setting], command: [[UInt8]]) async throws -> SavedTask {
        let text = try TaskFile.serialize(resolveSettings(options) + [(.run, Self.makeShellCommand(command))])
        let task = try SavedTask(name, TaskFile(Array(text.utf8), at: nil), in: context.scope)
        try await validate(task)
        try requireProgram(String(decoding: command[0], as: UTF8.self), of: task)
        try store.create(name, text: text)
        return try store.load(name)
    }

    /// Opens a temporary copy of the task file in the user's editor, and replaces the file if the result is valid.
    ///
    /// - Returns: The saved task, and whether it must stay disabled because the user had disabled it.
    /// - Throws: An error if the editor fails or the copy is invalid. The next call then reopens that copy, unless
    ///   the task file has changed since.
    package func edit() async throws -> (task: SavedTask, staysDisabled: Bool) {
        let path = try store.path(of: name)
        let editPath = store.editPath(of: name)
        try store.validatePermissions(of: path, editPath)
        try prepareEditCopy(at: editPath, of: path)
        // A task without a schedule or trigger is never enabled, so it does not count as disabled. If the file cannot
        // be loaded, assume that it has one.
        let wasDisabled =
            try !TaskUnits(of: name, in: context).isEnabled && (try? store.load(name))?.isAutomatic != false
        do {
            try await Self.runEditor(on: editPath)
            let bytes = try FileDescriptor.contents(of: editPath, limit: TaskFile.sizeLimit)
            try await validate(SavedTask(name, TaskFile(bytes, at: editPath), in: context.scope))
            let target = linkTarget(of: path) == nil ? path : Self.resolveSymlinks(in: path)
            try FileDescriptor.writeAtomically(bytes, to: target, isDurable: true)
        } catch {
            let command = name.commandLine("task edit", in: context.scope)
            throw ProvisoError(
                .failed, underlying: error, remedy: "the task is unchanged, and \(command) resumes your edit")
        }
        unlink(editPath)
        let task = try store.load(name)
        return (task, wasDisabled && task.isAutomatic)
    }

    /// Returns the task, or throws the first error in its file.
    package func loadValidated() async throws -> SavedTask {
        let task = try store.load(name)
        try await validate(task)
        return task
    }

    private func validate(_ task: SavedTask) async throws {
        try await task.validate(in: context)
        try await TaskUnits(of: name, in: context).validate(task)
        guard context.scope == .system else { return }
        for path in try SystemTaskValidator(task, in: context).userWritablePaths {
            console.printError(
                "warning: a non-root user can modify \(path.quoted), so make sure that root does not run or trust its contents"
            )
        }
    }

    /// Throws if `program` is not in the task's search path, to catch a typo before the first scheduled run. A path is
    /// not checked, because its file system may be mounted later, unless it contains `|`, `>` or `;` and so is
    /// probably a shell command line.
    private func requireProgram(_ program: String, of task: SavedTask) throws {
        guard !program.hasSlash || program.contains(where: "|>;".contains),
            try !TaskEnvironment(of: task, in: context).hasProgram(program)
        else { return }
        throw RequestError(
            .unknownName, "there is no program \(program.quoted)",
            remedy: "check its name, or for a pipe or a $VARIABLE write -- sh -c 'TEXT'")
    }

    /// Copies the file at `path` to `editPath`, unless an up-to-date copy exists. An outdated copy is kept with a `~`
    /// suffix.
    private func prepareEditCopy(at editPath: String, of path: String) throws {
        if let editTime = modificationTime(of: editPath) {
            guard modificationTime(of: Self.resolveSymlinks(in: path)) ?? .zero > editTime else { return }
            try systemCall("move \(editPath.controlEscaped)") { rename(editPath, editPath + "~") }
            console.printError(
                "the task has changed since your unfinished edit, which is now in \(editPath)~")
        }
        try FileDescriptor.writeAtomically(FileDescriptor.contents(of: path, limit: .max), to: editPath)
    }

    /// For a user's task, adds the current `PATH` and working directory to `options`, and makes relative `directory` and
    /// `env-file` values absolute.
    private func resolveSettings(_ options: [Setting]) throws -> [Setting] {
        guard context.scope == .user else { return options }
        guard let directory = Subject.current.workingDirectory else {
            throw RequestError(
                .unavailable, "the working directory no longer exists",
                remedy: "change to an existing directory")
        }
        let resolved: [Setting] = options.map { option, value in
            let isRelative =
                [.directory, .envFile].contains(option) && !value.isAbsolutePath && !value.hasPrefix("~")
            return (option, isRelative ? "\(directory)/\(value)" : value)
        }
        let searchPath: [Setting] = environmentValue("PATH").map { [(.env, "PATH=\($0)")] } ?? []
        return searchPath + resolved
            + (options.contains { $0.option == .directory } ? [] : [(.directory, directory)])
    }

    /// Quotes `command` for the shell. The `exec` prefix prevents the first argument from being parsed as a builtin, a
    /// keyword or an assignment.
    private static func makeShellCommand(_ command: [[UInt8]]) throws -> String {
        try command.enumerated().reduce("exec") { text, argument in
            guard let decoded = String(validating: argument.element, as: UTF8.self) else {
                throw RequestError(
                    "argument \(argument.offset) of the command is not UTF-8, which a task file requires; put the command in a script"
                )
            }
            return "\(text) \(decoded.shellQuoted)"
        }
    }

    private static func resolveSymlinks(in path: String) -> String {
        URL(filePath: path).resolvingSymlinksInPath().path
    }

    private static func runEditor(on path: String) async throws {
        let editor =
            environmentValue("VISUAL") ?? environmentValue("EDITOR")
            ?? (access("/usr/bin/editor", X_OK) == 0 ? "editor" : "vi")
        // Leave `SIGINT` and `SIGQUIT` from the terminal to the editor.
        try Signals.handle([SIGINT, SIGQUIT]) { _ in }
        let child = try ChildProcess(SpawnConfiguration(["/bin/sh", "-c", "\(editor) \"$1\"", "sh", path]))
        let status = await child.exitStatus
        guard status == .exited(0) else { throw ProvisoError(.subprocessFailed, "the editor \(status)") }
    }
}
