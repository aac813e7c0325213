@_spi(Providers) import Proviso
import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

extension ConditionProvider where Self == BlockProvider {
    /// Provides `command:SHELL_TEXT`.
    public static var command: BlockProvider {
        BlockProvider(
            name: "command",
            help:
                "Holds when the shell command exits with 0. Status 75 is unmet, and so is 1 with nothing on standard error.",
            taking: .request, .argument("SHELL_TEXT", as: String.self),
            .option("timeout", "how long the command may run", default: .seconds(30)),
            .option("interval", "how often to run it while waiting or watching", default: .seconds(5)),
            traits: [.runsProgram]
        ) { request, _, timeout, interval in
            CommandCondition(request, timeLimit: timeout, pollInterval: interval)
        }
    }

    /// Provides `path:PATH`.
    public static var path: BlockProvider {
        BlockProvider(
            name: "path", help: "Holds when the path exists.",
            taking: .argument("PATH", as: PathArgument.self), .literal, .request,
            opposites: ["missing", "absent"], traits: [.takesPath, .transient]
        ) { PathCondition(try $0.makePath(isLiteral: $1, in: $2.workingDirectory), in: $2.workingDirectory) }
    }

    /// Provides `mounted:PATH`.
    public static var mounted: BlockProvider {
        BlockProvider(
            name: "mounted",
            help:
                "Holds when the path is a mount point, or when that device, LABEL=, UUID= or share is mounted.",
            taking: .argument("PATH", as: PathArgument.self), .literal, .request,
            traits: [.takesPath, .transient]
        ) {
            MountedCondition(
                try $0.makeMountTarget(isLiteral: $1, in: $2.workingDirectory), in: $2.workingDirectory)
        }
    }

    /// Provides `process:NAME`.
    public static var process: BlockProvider {
        BlockProvider(
            name: "process",
            help:
                "Holds while a process has that full name, excluding Proviso and the commands that it runs.",
            taking: .argument("NAME"),
            .option("interval", "how often to poll for a new process", default: .seconds(5)),
            make: ProcessCondition.init)
    }

    /// Provides `time:[DAYS] [FROM-TO]`.
    public static var time: BlockProvider {
        BlockProvider(
            name: "time",
            help:
                "Holds while local time is inside the window, such as 22:00-06:00, Mon-Fri or Sat,Sun 09:00-17:00.",
            taking: .argument("WINDOW"), traits: [.readsPublicState]
        ) { TimeCondition(try TimeWindow(parsing: $0)) }
    }

    /// Provides `waited:DURATION`.
    public static var waited: BlockProvider {
        BlockProvider(
            name: "waited",
            help: "Holds once this run has waited that long. Give it as an alternative, with --wait.",
            taking: .argument("DURATION", as: Duration.self), .request
        ) { duration, request in
            let limit: Duration =
                switch request.wait {
                case .never: .zero
                case .upTo(let limit): limit
                case .forever, nil: duration
                }
            guard limit >= duration else {
                throw RequestError(
                    .conflict,
                    "\(request.word.quoted) could never hold; give --wait \(duration.text) or longer")
            }
            return WaitedCondition(duration)
        }
    }

    /// Provides `after:NAME`.
    public static var after: BlockProvider { after { try RunStore() } }

    /// Provides `after:NAME` for the runs in the store that `openStore` returns.
    @_spi(Providers)
    public static func after(openStore: @escaping @Sendable () throws -> RunStore) -> BlockProvider {
        BlockProvider(
            name: "after", help: "Holds when that named run is not in progress and last succeeded.",
            taking: .argument("NAME")
        ) { try AfterRunCondition($0, store: openStore()) }
    }

    /// Provides `overdue:DURATION`.
    public static var overdue: BlockProvider { overdue { try RunStore() } }

    /// Provides `overdue:DURATION` for the runs in the store that `openStore` returns.
    @_spi(Providers)
    public static func overdue(openStore: @escaping @Sendable () throws -> RunStore) -> BlockProvider {
        BlockProvider(
            name: "overdue",
            help:
                "Holds when this named run has not succeeded for that long, counting from the start of its last success.",
            taking: .argument("DURATION"),
            .option("of", "the name of another run to check", as: String.self), .request
        ) { (age: Duration, other, request) in
            guard let name = other ?? request.runName else {
                throw RequestError(
                    .missingValue,
                    "'overdue' needs a named run; add --name NAME, or --with of=NAME for another run")
            }
            return try OverdueCondition(
                name, by: age, store: openStore(),
                isOwnRun: request.runName.map(ResourceName.init) == ResourceName(name))
        }
    }
}
