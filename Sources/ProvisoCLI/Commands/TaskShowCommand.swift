@_spi(Providers) import Proviso
import ProvisoExecution
import ProvisoTaskProtocol
import ProvisoTasks

extension Subcommand {
    static let taskShow: Subcommand = Subcommand(
        name: "task show", synopsis: "NAME [--json]",
        summary: "Show a task's settings and the current verdict of each condition",
        details: "It never prompts.", options: [.json, .system], operandKind: .taskName, operandCount: 1...1,
        usesSystemService: true
    ) { arguments in
        let backend = try await arguments.selectBackend()
        let name = try TaskName(arguments.operands[0])
        guard case .files(let context) = backend else {
            let listing = try await TaskClient().fetchListing(of: name)
            return try arguments.print(["overview": listing], orText: Table.format(tasks: [listing]))
        }
        let details = try await TaskDetails(of: name, in: context)
        let settings = [details.file.controlEscaped] + Table.format(details.settings).map { "  " + $0 }
        let overview = Table.format(tasks: [details.overview])
        let conditions = details.conditions.map(\.summaryLine)
        return try arguments.print(details, orText: overview + [""] + settings + [""] + conditions)
    }
}
