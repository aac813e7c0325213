import Glibc
@_spi(Providers) import Proviso
@_exported import ProvisoPluginKit
@_spi(Providers) import ProvisoSystem

/// Discovers and loads installed plugins, as the fallback source of a ``ProviderRegistry``. Files are read on demand.
public struct InstalledPlugins: ProviderSource {
    /// Where a native module runs.
    public enum Isolation: Sendable {
        /// In the current process, which terminates if the module crashes.
        case none
        /// In a child process, using the `proviso-host` that is installed next to the `proviso` executable at this
        /// path. A crash affects only one verdict.
        case childProcess(proviso: String)
    }

    private let directories: [String]?
    private let isolation: Isolation

    /// Creates a source that searches `directories` in order. The default is `proviso/plugins` under `XDG_DATA_HOME`
    /// and `XDG_DATA_DIRS`.
    public init(directories: [String]? = nil, nativeModules isolation: Isolation = .none) {
        self.directories = directories
        self.isolation = isolation
    }

    /// Returns the sorted names of all plugins in the search path.
    public func names() -> [String] { Set(searchPath.flatMap(listPlugins).map(\.name)).sorted() }

    /// Returns an error message for each directory in the search path that cannot be read.
    public func faults() -> [String] {
        searchPath.compactMap { directory in
            do throws(SystemError) { _ = try Directory.list(directory) } catch {
                return error.code == ENOTDIR ? nil : "plugins may be missing: \(error)"
            }
            return nil
        }
    }

    /// Loads the plugin `name` and returns its description, which includes the error if loading fails. Returns `nil` if
    /// no such plugin is installed.
    public func description(of name: String) async -> ProviderDescription? {
        var description = ProviderDescription(name: name, help: "")
        do {
            guard let file = try await findPluginWithoutBlocking(named: name) else { return nil }
            description.source = file.path
            return try await loadProvider(file, for: ConditionRequest(name)).description
        } catch {
            description.fault = "\(error)"
            return description
        }
    }

    /// Creates the condition for `request`, or returns `nil` if no such plugin is installed. If the plugin fails to
    /// load, the condition evaluates to unknown with the load error as its reason.
    public func makeCondition(_ request: ConditionRequest) async throws -> (any OperationCondition)? {
        do {
            guard let file = try await findPluginWithoutBlocking(named: request.name) else { return nil }
            let provider = try await loadProvider(file, for: request)
            try provider.description.validate(request)
            return try provider.makeCondition(request)
        } catch let loadError as PluginError {
            return LoadFailureCondition(name: request.word, loadError: loadError)
        }
    }

    private var searchPath: [String] { directories ?? StandardDirectories(scope: .user).plugins }

    /// Returns the plugins in `directory`. A manifest counts as a plugin only if no executable or module has its name.
    private func listPlugins(in directory: String) -> [PluginFile] {
        let fileNames = (try? Directory.list(directory)) ?? []
        let files = fileNames.sorted().compactMap { PluginFile($0, in: directory) }
        let programNames = Set(files.filter { !$0.isManifest }.map(\.name))
        return files.filter {
            !$0.isManifest || !programNames.contains(PluginFile($0.name, in: directory)?.name ?? $0.name)
        }
    }

    /// Calls `findPlugin(named:)`, on a blocking thread if the first directory is on a file server. That directory is
    /// the user's, which is always searched and is the most likely to be remote.
    private func findPluginWithoutBlocking(named name: String) async throws -> PluginFile? {
        try await Self.accessFiles(at: searchPath.first ?? "/") { try findPlugin(named: name) }
    }

    /// Runs `body` on a blocking thread with a timeout if `path` is on a file server. Otherwise it runs `body` inline,
    /// which avoids creating a thread at startup.
    private static func accessFiles<Success: Sendable>(
        at path: String, _ body: @escaping @Sendable () throws -> Success
    ) async throws -> Success {
        guard isOnFileServer(path) else { return try body() }
        return try await withFileAccess(to: path, timeout: Plugin.defaultTimeout, clock: .system, body)
    }

    /// Returns the first plugin file for `name` in the search path, or `nil` if there is none.
    ///
    /// - Throws: `RequestError` if `name` contains a slash, or `PluginError` if a directory lacks search permission or
    ///   contains two plugins with that name.
    func findPlugin(named name: String) throws -> PluginFile? {
        guard !name.utf8.contains(UInt8(ascii: "/")) else {
            throw RequestError(
                "\(name.quoted) is a path, not a condition; install the plugin in \(searchPath.first ?? "a plugin directory")"
            )
        }
        for directory in searchPath where access(directory, F_OK) == 0 {
            guard access(directory, X_OK) == 0 else {
                throw PluginError("directory \(directory)", "is not searchable; check its permissions")
            }
            let matches = PluginFile.candidateFileNames(for: name)
                .compactMap { PluginFile($0, in: directory) }.filter { $0.hasName(name) && $0.exists }
            // An executable without an extension may be a wrapper for a script of the same name, so it takes
            // precedence.
            if matches.count > 1, matches[0].path != "\(directory)/\(name)" || matches[1].isNative {
                throw PluginError(
                    matches[0].path,
                    "has a duplicate name: \(matches[1].path.controlEscaped) also exists; remove one")
            }
            if let file = matches.first { return file }
            if let file = PluginFile(name + ".json", in: directory), file.hasName(name), file.exists,
                !listPlugins(in: directory).contains(where: { $0.hasName(name) && !$0.isManifest })
            {
                return file
            }
        }
        // The directories are listed only as a fallback, for file names with uppercase letters or an uncommon
        // extension.
        let listed = searchPath.flatMap(listPlugins).filter { $0.hasName(name) }
        return listed.first { !$0.isManifest } ?? listed.first
    }

    /// Loads `file` as a provider. A native module receives `request`, because its manifest may depend on it.
    ///
    /// - Throws: `RequestError` if `request` contains a NUL character, or `PluginError` if the plugin is invalid.
    func loadProvider(_ file: PluginFile, for request: ConditionRequest) async throws -> any ConditionProvider
    {
        let strings =
            [request.argument, request.runName ?? "", request.purpose ?? ""] + request.options.keys
            + request.options.values
        guard !strings.contains(where: { $0.utf8.contains(0) }) else {
            throw RequestError(
                "\(request.name.quoted) cannot be passed a string that contains a NUL character")
        }
        let provider = try await Self.accessFiles(at: file.path) { try Self.readProvider(from: file) }
        if let provider { return provider }
        switch isolation {
        case .none: return try await Plugin(file, module: NativeModule.load(file.path), for: request)
        case .childProcess(let proviso):
            let module = HostedModule(path: file.path, executable: PluginHostExecutable(provisoPath: proviso))
            return try await Plugin(file, module: module, for: request)
        }
    }

    /// Validates and reads the files of a plugin. Returns `nil` for a native module, whose manifest comes from
    /// `describe`.
    private static func readProvider(from file: PluginFile) throws -> (any ConditionProvider)? {
        if file.isManifest { return try PropertyPlugin(file) }
        try PluginFile.validatePermissions(of: file.path)
        guard file.isNative else { return try Plugin(executable: file) }
        if let path = try file.manifestPath() {
            throw PluginError(path, "is a manifest file, which a native module does not use; remove it")
        }
        return nil
    }
}

/// The condition of a plugin that failed to load. Evaluating it throws the load error.
private struct LoadFailureCondition: OperationCondition {
    let name: String
    let loadError: PluginError

    func evaluate(_ context: ConditionContext) throws -> Verdict { throw RequestError(wrapping: loadError) }
}
