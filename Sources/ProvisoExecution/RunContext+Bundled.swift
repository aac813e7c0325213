@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoLocal
import ProvisoLogin
import ProvisoNetwork
import ProvisoNotifications
import ProvisoPlugins
import ProvisoPolkit
import ProvisoPower
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

extension RunContext {
    /// The path of the running executable, which remains valid after an upgrade replaces its file.
    package static let executable: String = "/proc/self/exe"

    /// The user's context, with the bundled providers and the user's plugins.
    package static var user: RunContext { RunContext(bundledIn: .user, environment: nil) }

    /// Returns the context of the system scope. Throws if the effective user is not root.
    package static func makeSystem() throws -> RunContext {
        RunContext(bundledIn: .system, environment: try SystemScope.makeEnvironment())
    }

    private init(bundledIn scope: RuntimeScope, environment: [String: String]?) {
        let directories = StandardDirectories(scope: scope)
        let registry = ProviderRegistry(
            factories: Self.bundledProviders(scope: scope, directories: directories),
            fallingBackOn: Self.plugins(of: scope, in: directories))
        self.init(scope: scope, registry: registry, directories: directories, environment: environment)
    }

    /// The installed plugins.
    package var plugins: InstalledPlugins { Self.plugins(of: scope, in: directories) }

    /// The descriptions of the bundled providers, sorted by name.
    package var bundledDescriptions: [ProviderDescription] {
        Self.bundledProviders(scope: scope, directories: directories).values.map { $0().description }
            .sorted { $0.name < $1.name }
    }

    /// Returns the plugins of `scope`. The user scope uses the default directories, which are resolved lazily at the
    /// first plugin lookup.
    private static func plugins(of scope: RuntimeScope, in directories: StandardDirectories)
        -> InstalledPlugins
    {
        InstalledPlugins(
            directories: scope == .system ? directories.plugins : nil,
            nativeModules: .childProcess(proviso: executable))
    }

    /// Returns the factory of every bundled provider, by provider name.
    static func bundledProviders(scope: RuntimeScope, directories: StandardDirectories)
        -> [String: ProviderRegistry.Factory]
    {
        let openStore: @Sendable () throws -> RunStore = { try RunStore(in: directories) }
        return [
            "polkit": { BlockProvider.polkit },
            "confirm": { SeatUserConfirmationCondition.provider(for: scope) },
            "notifications": { BlockProvider.notifications }, "online": { BlockProvider.online },
            "metered": { BlockProvider.metered }, "link": { BlockProvider.link },
            "connection": { BlockProvider.connection }, "reachable": { BlockProvider.reachable },
            "ac-power": { BlockProvider.acPower }, "battery": { BlockProvider.battery },
            "idle": { BlockProvider.idle }, "screen-locked": { BlockProvider.screenLocked },
            "command": { BlockProvider.command }, "path": { BlockProvider.path },
            "mounted": { BlockProvider.mounted }, "process": { BlockProvider.process },
            "time": { BlockProvider.time }, "waited": { BlockProvider.waited },
            "after": { BlockProvider.after(openStore: openStore) },
            "overdue": { BlockProvider.overdue(openStore: openStore) },
        ]
    }
}
