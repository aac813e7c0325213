@_spi(Providers) import ProvisoSystem

extension Subcommand {
    static let status: Subcommand = Subcommand(
        name: "status", synopsis: "[NAME] [--json]",
        summary: "Show the named runs in progress, and what each is waiting for", options: [.json, .system],
        operandKind: .runName, operandCount: 0...1, usesSystemService: true
    ) { arguments in
        let repository = try await arguments.runRepository
        let runs = Console.reportingErrors(
            try await repository.activeRuns(named: arguments.operands.first.map(ResourceName.init)))
        let rows = runs.map {
            [$0.name, $0.state.rawValue, ($0.started ?? $0.requested).localText, "\($0.pid)", $0.detailText]
        }
        let emptyMessage =
            repository.isLocal
            ? "No named run is in progress."
            : "No run that you have started is in progress. 'proviso task list --system' shows the state of each task."
        let header = ["NAME", "STATE", "SINCE", "PID", "DETAIL"]
        return try arguments.print(
            runs, orText: runs.isEmpty ? [emptyMessage] : Table.format([header] + rows))
    }
}
