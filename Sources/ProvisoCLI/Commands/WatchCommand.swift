@_spi(Providers) import Proviso
import ProvisoRuns

extension Subcommand {
    static let watch: Subcommand = Subcommand(
        name: "watch", synopsis: "[OPTION]...",
        summary: "Print the verdict at startup and each time it changes",
        details: "\(gateHelp)\nIt never prompts, and runs until a signal terminates it.",
        options: CommandOption.conditions + [.name, .json, .system], errorExitCode: .checkError
    ) { arguments in
        let reports = try await GateSpecification(arguments.parsed).reports(
            in: arguments.context, for: .caller, clock: .system)
        return try await TerminationSignalHandler.run {
            var previousKind: Verdict.Kind?
            for await report in reports where report.verdict.kind != previousKind {
                previousKind = report.verdict.kind
                let line = report.verdict.kind.paddedLabel + report.verdict.reason.controlEscaped
                try arguments.print(CheckOutput(report), orText: [line])
            }
            return .exited(0)
        }
    }
}
