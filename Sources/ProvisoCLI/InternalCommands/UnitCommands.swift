import ProvisoExecution
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// The hidden subcommands that Proviso's systemd units call.
extension Subcommand {
    static let fromService: Subcommand = makeUnitCommand(.service) { name, context in
        try await TaskRunCoordinator(name, in: context, console: ProgressPrinter(), isInUnit: true)
            .runWhileDue()
    }

    static let fromTimer: Subcommand = makeUnitCommand(.version1Timer) { name, context in
        try await TaskRunCoordinator(name, in: context, console: ProgressPrinter(), isInUnit: true)
            .runFromVersion1Timer()
    }

    static let fromTrigger: Subcommand = makeUnitCommand(.trigger) { name, context in
        try await runService(TriggerService(name, in: context, console: ProgressPrinter()).run)
    }

    static let fromRequest: Subcommand = makeUnitCommand(.request) { name, context in
        try await TaskRunCoordinator.startForInitiator(name, in: context, console: ProgressPrinter())
    }

    /// Dispatches an event to tasks. The operands are a ``DispatchReason`` and a task name, which is omitted for all
    /// tasks.
    static let dispatch: Subcommand = Subcommand(
        name: UnitSubcommand.dispatch.rawValue, options: [.system], operandCount: 1...2
    ) { arguments in
        let reason = try DispatchReason(parsing: arguments.operands[0], for: "the reason")
        try await TaskDispatcher(in: arguments.context, console: ProgressPrinter())
            .dispatch(reason.event, to: arguments.operands.dropFirst().first.map(TaskName.init))
        return .exited(0)
    }

    static let showNotifications: Subcommand = Subcommand(
        name: UnitSubcommand.notifications.rawValue, options: [.system]
    ) { try await runService(NotificationListener(in: $0.context, console: ProgressPrinter()).run) }

    /// Creates a hidden subcommand whose only operand is a task name.
    private static func makeUnitCommand(
        _ subcommand: UnitSubcommand,
        action: @escaping @Sendable (TaskName, RunContext) async throws -> ExitStatus
    ) -> Subcommand {
        Subcommand(name: subcommand.rawValue, options: [.system], operandCount: 1...1) {
            try await action(TaskName($0.operands[0]), $0.context)
        }
    }
}
