@_spi(Providers) import Proviso
import ProvisoRuns
import ProvisoService
@_spi(Providers) import ProvisoSystem

extension CommandOption {
    fileprivate static let idle: CommandOption = .init(
        "idle", .text("DURATION|forever"), "exit after this long without a request or lease (1m)")
}

extension Subcommand {
    static let serve: Subcommand = Subcommand(
        name: "serve", synopsis: "[--system] [--idle DURATION|forever]",
        summary: "Serve gates on the session bus or, with --system, tasks on the system bus",
        details: "Once Proviso is installed, D-Bus activation starts the service on demand.",
        options: [.idle, .system]
    ) { arguments in
        let text = arguments.parsed[.idle] ?? "1m"
        let idleTimeout = text.trimmed.lowercased() == "forever" ? nil : try Duration(parsing: text)
        guard arguments.context.scope == .user else {
            return try await runService(TaskService(context: arguments.context, idleTimeout: idleTimeout).run)
        }
        return try await runService(
            GateService(context: arguments.context, bus: .session, idleTimeout: idleTimeout).run)
    }

    /// Runs `service` until it returns or a termination signal cancels it.
    static func runService(_ service: @escaping @Sendable () async throws -> Void) async throws -> ExitStatus
    {
        try await TerminationSignalHandler.run {
            try await service()
            return .exited(0)
        }
    }
}
