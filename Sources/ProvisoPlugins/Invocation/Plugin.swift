@_spi(Providers) import Proviso
import ProvisoNative
@_spi(Providers) import ProvisoSystem

/// A loaded executable plugin or native module, with the settings from its manifest.
struct Plugin: ConditionProvider {
    /// The timeout of a call that cannot prompt, unless the manifest sets `timeLimit`.
    static let defaultTimeout: Duration = .seconds(30)

    let path: String
    let runner: any PluginRunner
    let description: ProviderDescription
    let timeout: Duration
    let prompts: Bool
    /// Whether `later` is Proviso's built-in duration option, as opposed to an option that the manifest declares.
    let hasDefaultLaterOption: Bool
    let exclusions: [ExclusionCategory]
    let pollInterval: Duration
    let hasPreparation: Bool
    let hasWatch: Bool

    init(executable file: PluginFile) throws {
        try file.validateExecutable()
        let manifest = try file.manifestPath().map(Manifest<String>.init(at:)) ?? Manifest()
        try self.init(file, ExecutablePlugin(path: file.path, manifest: manifest), manifest) { $0 != nil }
    }

    /// Loads a native module's manifest by calling its `describe` function with `request`.
    init(_ file: PluginFile, module: any PluginRunner, for request: ConditionRequest) async throws {
        let call = PluginCall(function: .describe, request: request, subject: .current)
        let reply = try await Self.withErrorContext(file.path) {
            try await module.invoke(call, timeout: Self.defaultTimeout, clock: .system)
        }
        try self.init(file, module, Manifest(reply, from: file.path)) { $0 == true }
    }

    /// Applies the defaults to `manifest`. `isEnabled` returns whether a `prepare` or `watch` value enables that step.
    private init<Step>(
        _ file: PluginFile, _ runner: any PluginRunner, _ manifest: Manifest<Step>, isEnabled: (Step?) -> Bool
    ) throws(PluginError) {
        guard manifest.property == nil else {
            throw PluginError(
                file.path,
                "has a manifest with the key 'property', which excludes an executable or module; remove the key or the file"
            )
        }
        path = file.path
        self.runner = runner
        timeout = manifest.timeLimit ?? Self.defaultTimeout
        prompts = manifest.prompts ?? false
        exclusions = (manifest.exclusions ?? []).map(ExclusionCategory.init)
        pollInterval = manifest.interval ?? .seconds(5)
        hasPreparation = isEnabled(manifest.prepare)
        hasWatch = isEnabled(manifest.watch)
        var description = manifest.description(of: file, argument: "[ARGUMENT]")
        hasDefaultLaterOption = prompts && description.options?.keys.contains("later") == false
        if prompts {
            description.traits.insert(.prompts)
            description.options?.merge([
                "timeout": "the timeout of the prompt (5m)",
                "later": "the delay after Later, unless the plugin returns one",
            ]) { declared, _ in declared }
        }
        self.description = description
    }

    func makeCondition(_ request: ConditionRequest) throws -> any OperationCondition {
        try PluginCondition(self, request)
    }

    /// Validates the plugin's file and performs `call`. Errors from the runner are rethrown with the plugin's path.
    func invoke(_ call: PluginCall, timeout: Duration?, clock: OperationClock) async throws -> PluginReply {
        // A waiting operation runs the file repeatedly, and its owner or mode may have changed since the last call.
        try await validatePermissions(clock: clock)
        return try await Self.withErrorContext(path) {
            try await runner.invoke(call, timeout: timeout, clock: clock)
        }
    }

    /// Throws if another user can modify the plugin's file, or if its file system does not respond within `timeout`.
    func validatePermissions(clock: OperationClock) async throws {
        try await withFileAccess(to: path, timeout: timeout, clock: clock) {
            try PluginFile.validatePermissions(of: path)
        }
    }

    /// Runs `body`, and rethrows spawn, subprocess, module and system errors as a `PluginError` for `path`.
    static func withErrorContext<Result>(_ path: String, _ body: () async throws -> Result) async throws
        -> Result
    {
        do {
            return try await body()
        } catch let error as LaunchError {
            throw PluginError(path, "cannot be run: \(error.reason)")
        } catch let error
            where error is ProvisoError || error is NativeModuleError || error is OrphanedProcessesError
            || error is SystemError
        {
            throw PluginError(path, "\(error)")
        }
    }
}
