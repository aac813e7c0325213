// swift-tools-version: 6.2
import PackageDescription

/// The providers that use D-Bus. Each NAME is the directory Plugins/NAME, built as the module and library ProvisoNAME.
/// Providers are built without `package` access, so a third-party provider can use the same APIs. Some of those require
/// an `@_spi(Providers)` import, and are not stable API.
let busProviders: [String] = ["Polkit", "Notifications", "Network", "Power", "Login", "Portal", "Push"]
let providers: [String] = (busProviders + ["Local"]).map { "Proviso" + $0 }
let libraries: [String] =
    [
        "Proviso", "ProvisoDBus", "ProvisoSystem", "ProvisoRunStore", "ProvisoPlugins", "ProvisoPluginKit",
        "ProvisoTesting",
    ]
    + providers
/// The files that `proviso plugin new` writes, which are embedded in the executable.
let templates: [String] = [
    "plugin.sh", "plugin.json", "plugin.py", "plugin.py.json", "property.json", "plugin.c.template",
    "proviso_plugin.h", "Package.swift.template",
    "Plugin.swift.template", "exports.map", "static.ld",
]

/// Returns a test target that depends on `modules` and the shared test libraries.
func makeTestTarget(_ name: String, of modules: [String], exclude: [String] = []) -> Target {
    .testTarget(
        name: name,
        dependencies: (["Proviso", "ProvisoTesting", "TestSupport"] + modules).map { .target(name: $0) },
        exclude: exclude)
}

let package: Package = Package(
    name: "Proviso",
    products: [
        .executable(name: "proviso", targets: ["ProvisoCLI"]),
        .executable(name: "proviso-host", targets: ["ProvisoHost"]),
    ]
        + libraries.map { .library(name: $0, targets: [$0]) },
    targets: [
        .target(name: "Proviso"),
        .target(name: "ProvisoTesting", dependencies: ["Proviso"]),
        .target(name: "CProviso"),
        .systemLibrary(name: "CLinux", providers: [.apt(["linux-libc-dev"])]),
        .target(name: "ProvisoSystem", dependencies: ["Proviso", "CProviso"]),
        .systemLibrary(name: "CDBus", pkgConfig: "dbus-1", providers: [.apt(["libdbus-1-dev"])]),
        .target(name: "ProvisoDBus", dependencies: ["Proviso", "ProvisoSystem", "CDBus", "CProviso"]),
        .systemLibrary(name: "CProvisoPlugin"),
        .target(name: "ProvisoNative", dependencies: ["CProvisoPlugin"]),
        .executableTarget(name: "ProvisoHost", dependencies: ["ProvisoNative"]),
        .target(name: "ProvisoPluginKit", dependencies: ["Proviso", "ProvisoNative", "CProvisoPlugin"]),
        .target(
            name: "ProvisoPlugins",
            dependencies: [
                "Proviso", "ProvisoSystem", "ProvisoDBus", "ProvisoNative", "ProvisoPluginKit",
                "CProvisoPlugin",
            ]),
        .target(name: "ProvisoRunStore", dependencies: ["Proviso", "ProvisoSystem"]),
        .target(
            name: "ProvisoRuns", dependencies: ["Proviso", "ProvisoSystem", "ProvisoRunStore", "CProviso"]),
        .target(
            name: "ProvisoTaskProtocol",
            dependencies: [
                "Proviso", "ProvisoSystem", "ProvisoDBus", "ProvisoRunStore", "ProvisoRuns", "ProvisoTasks",
                "ProvisoPolkit",
            ]),
        .target(
            name: "ProvisoScaffolding", dependencies: ["Proviso", "ProvisoSystem", "ProvisoRuns"],
            resources: templates.map { .embedInCode("Templates/" + $0) }),
        .target(
            name: "ProvisoExecution",
            dependencies: [
                "Proviso", "ProvisoSystem", "ProvisoDBus", "ProvisoRunStore", "ProvisoRuns", "ProvisoTasks",
                "ProvisoPlugins", "ProvisoPolkit", "ProvisoNotifications", "ProvisoNetwork", "ProvisoPower",
                "ProvisoLogin", "ProvisoLocal", "ProvisoTaskProtocol",
            ]),
        .target(
            name: "ProvisoService",
            dependencies: [
                "Proviso", "ProvisoSystem", "ProvisoDBus", "ProvisoRuns", "ProvisoTasks", "ProvisoPolkit",
                "ProvisoLogin", "ProvisoRunStore", "ProvisoTaskProtocol",
            ]),
        .target(
            name: "ProvisoTasks",
            dependencies: ["Proviso", "ProvisoSystem", "ProvisoDBus", "ProvisoRunStore", "ProvisoRuns"]),
        .executableTarget(
            name: "ProvisoCLI",
            dependencies: [
                "Proviso", "ProvisoSystem", "ProvisoDBus", "ProvisoRuns", "ProvisoPlugins", "ProvisoService",
                "ProvisoPolkit", "ProvisoNotifications", "ProvisoRunStore", "ProvisoTasks",
                "ProvisoExecution", "ProvisoTaskProtocol", "ProvisoScaffolding",
            ]),
        .target(
            name: "TestSupport", dependencies: ["Proviso", "ProvisoSystem", "ProvisoTesting"],
            path: "Tests/TestSupport"),
        .executableTarget(
            name: "MessageOfTheDay", dependencies: ["Proviso", "ProvisoDBus", "ProvisoPolkit"],
            path: "Examples/MessageOfTheDay",
            exclude: ["org.example.Motd1.conf"]),
        .executableTarget(
            name: "Benchmarks",
            dependencies: [
                "Proviso", "ProvisoDBus", "ProvisoPolkit", "ProvisoTesting", "TestSupport", "CMalloc",
            ],
            path: "Tests/Benchmarks", exclude: ["glib_client.c"]),
        .systemLibrary(name: "CMalloc", path: "Tests/CMalloc"),
        makeTestTarget("ProvisoTests", of: []),
        makeTestTarget("ProvisoSystemTests", of: ["ProvisoSystem"]),
        makeTestTarget("ProvisoDBusTests", of: ["ProvisoSystem", "ProvisoDBus"]),
        makeTestTarget("ProvisoRunStoreTests", of: ["ProvisoSystem", "ProvisoRunStore"]),
        makeTestTarget(
            "ProvisoExecutionTests",
            of: [
                "ProvisoSystem", "ProvisoRunStore", "ProvisoRuns", "ProvisoExecution",
            ]),
        makeTestTarget(
            "ProvisoTaskProtocolTests",
            of: ["ProvisoSystem", "ProvisoRunStore", "ProvisoRuns", "ProvisoTaskProtocol"]),
        makeTestTarget("ProvisoServiceTests", of: ["ProvisoDBus", "ProvisoTaskProtocol", "ProvisoService"]),
        makeTestTarget("ProvisoRunsTests", of: ["ProvisoSystem", "ProvisoRunStore", "ProvisoRuns"]),
        makeTestTarget(
            "ProvisoPluginsTests",
            of: ["ProvisoSystem", "ProvisoDBus", "ProvisoPlugins", "ProvisoPluginKit", "CProvisoPlugin"]),
        makeTestTarget(
            "ProvisoTasksTests", of: ["ProvisoSystem", "ProvisoRunStore", "ProvisoRuns", "ProvisoTasks"]),
        makeTestTarget("CLITests", of: ["ProvisoSystem", "ProvisoDBus", "ProvisoCLI"], exclude: ["Scripts"]),
        makeTestTarget("ProviderTests", of: ["ProvisoSystem", "ProvisoDBus"] + providers),
        makeTestTarget(
            "IntegrationTests", of: ["ProvisoSystem", "ProvisoDBus", "ProvisoPlugins"] + providers,
            exclude: ["Scripts"]),
        .target(
            name: "ProvisoLocal", dependencies: ["Proviso", "ProvisoSystem", "ProvisoRunStore", "CLinux"],
            path: "Plugins/Local",
            packageAccess: false),
    ]
        + busProviders.map {
            .target(
                name: "Proviso" + $0,
                dependencies: ["Proviso", "ProvisoSystem", "ProvisoDBus"]
                    + ($0 == "Network" ? ["CLinux"] : []),
                path: "Plugins/" + $0, packageAccess: false)
        }
)
