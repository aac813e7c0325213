import Glibc
@_spi(Providers) import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// The directory that contains the task files of a user or of the system.
package struct TaskStore: Sendable {
    private static let fileExtension: String = ".task"

    private let scope: RuntimeScope
    private let directory: String

    /// Opens the store of `scope`.
    package init(scope: RuntimeScope, directories: StandardDirectories? = nil) throws {
        self.scope = scope
        directory = try (directories ?? StandardDirectories(scope: scope)).tasks()
    }

    /// Opens the store of the scope of `context`.
    package init(in context: RunContext) throws {
        try self.init(scope: context.scope, directories: context.directories)
    }

    /// The sorted file names without the `.task` extension. They are not validated as task names.
    package var names: [String] {
        get throws {
            try Directory.list(directory)
                .filter { $0.lowercased().hasSuffix(Self.fileExtension) && !$0.hasPrefix(".") }
                .map { String($0.dropLast(Self.fileExtension.count)) }.sorted()
        }
    }

    /// Returns the path of the task file, matched case-insensitively. Throws `unknownName` if there is none.
    package func path(of name: TaskName) throws -> String {
        if access(defaultPath(of: name), F_OK) == 0 { return defaultPath(of: name) }
        let files = try Directory.list(directory).sorted()
        guard let file = files.first(where: { $0.lowercased() == "\(name)\(Self.fileExtension)" }) else {
            throw RequestError(
                .unknownName,
                "there is no task \(name.description.quoted)\(name.description.suggestion(from: try names)); \(scope.commandLine("task list")) shows them\(scope.systemHint)"
            )
        }
        return "\(directory)/\(file)"
    }

    package func contains(_ name: TaskName) -> Bool { (try? path(of: name)) != nil }

    /// Returns the lowercase path at which the task file is created, whether or not it exists.
    package func defaultPath(of name: TaskName) -> String { "\(directory)/\(name)\(Self.fileExtension)" }

    /// Returns the path of the temporary copy that `task edit` modifies and validates.
    package func editPath(of name: TaskName) -> String { "\(directory)/\(name).edit" }

    /// Reads and parses the task file. Throws if it is missing or invalid, or has insecure ownership or permissions.
    package func load(_ name: TaskName) throws -> SavedTask {
        let filePath = try path(of: name)
        try PathPermissionValidator.validate(filePath, label: "task")
        let bytes = try FileDescriptor.contents(of: filePath, limit: TaskFile.sizeLimit)
        return try SavedTask(name, TaskFile(bytes, at: filePath), in: scope)
    }

    /// In the system scope, throws if a non-root user could modify or create any of `paths`.
    package func validatePermissions(of paths: String...) throws {
        for path in paths where scope == .system {
            try PathPermissionValidator.validate(path, label: "task", expecting: .anyType)
        }
    }

    /// Writes a new task file that contains `text`. Throws `conflict` if the task already exists.
    package func create(_ name: TaskName, text: String) throws {
        let conflictError = RequestError(
            .conflict,
            "there is a task \(name.description.quoted) already; change it with \(name.commandLine("task edit", in: scope))"
        )
        guard !contains(name) else { throw conflictError }
        try validatePermissions(of: defaultPath(of: name))
        do {
            try FileDescriptor.writeAtomically(
                text.utf8, to: defaultPath(of: name), isExclusive: true, isDurable: true)
        } catch {
            throw error.code == EEXIST ? conflictError : error
        }
    }
}
