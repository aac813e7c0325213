import Proviso
import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

/// The scope, providers, directories and environment of a run.
///
/// `main` creates one, and a task derives its own from it. Neither changes process-wide state.
package struct RunContext: Sendable {
    package let scope: RuntimeScope
    package let directories: StandardDirectories
    package let registry: ProviderRegistry
    /// The working directory of the workload and of condition subprocesses, or `nil` to inherit it.
    ///
    /// Proviso never calls `chdir` on it, because a file system may be mounted or unmounted there while a run waits.
    package let workingDirectory: String?
    /// The complete environment of the workload and of condition subprocesses, or `nil` to inherit it.
    package let environment: [String: String]?

    /// Creates a context. `directories` defaults to the standard directories of `scope` in the process environment.
    package init(
        scope: RuntimeScope, registry: ProviderRegistry, directories: StandardDirectories? = nil,
        workingDirectory: String? = nil, environment: [String: String]? = nil
    ) {
        self.scope = scope
        self.registry = registry
        self.directories = directories ?? StandardDirectories(scope: scope)
        self.workingDirectory = workingDirectory
        self.environment = environment
    }

    /// Returns a copy in which each non-nil argument replaces the corresponding property.
    package func with(
        registry: ProviderRegistry? = nil, workingDirectory: String? = nil,
        environment: [String: String]? = nil
    ) -> RunContext {
        RunContext(
            scope: scope, registry: registry ?? self.registry, directories: directories,
            workingDirectory: workingDirectory ?? self.workingDirectory,
            environment: environment ?? self.environment)
    }

    /// Opens the scope's run records.
    package func runStore() throws -> RunStore { try RunStore(in: directories) }
}
