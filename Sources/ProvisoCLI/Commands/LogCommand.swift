import Glibc
@_spi(Providers) import Proviso
import ProvisoExecution
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

extension CommandOption {
    fileprivate static let output: CommandOption = .init(
        "output", .none, "print the latest stored output of NAME")
    fileprivate static let limit: CommandOption = .init(
        "limit", .text("N|all"), "number of recent runs to show (100 blocked and 100 others)")
}

extension Subcommand {
    static let log: Subcommand = Subcommand(
        name: "log", synopsis: "[NAME] [--limit N|all] [--json | --output]",
        summary: "Show finished named runs and their results",
        details: "With NAME, it also shows each condition's verdict.",
        options: [.limit, .json, .output, .system], operandKind: .runName, operandCount: 0...1,
        usesSystemService: true
    ) { arguments in
        let name = try arguments.operands.first.map(ResourceName.init)
        let repository = try await arguments.runRepository
        if arguments.parsed.contains(.output) { return try await printOutput(of: name, in: repository) }
        let limit = try arguments.parsed[.limit].map { text in
            guard let limit = text.trimmed.lowercased() == "all" ? .max : Int(text.trimmed), limit > 0 else {
                throw RequestError("--limit must be a number above 0, or all, not \(text.quoted)")
            }
            return limit
        }
        let runs = Console.reportingErrors(try await repository.log(named: name, limit: limit))
        guard runs.isEmpty else {
            return try arguments.print(runs, orText: formatLog(runs, isDetailed: name != nil))
        }
        let knownNames = try await repository.names()
        let qualifier = name.map {
            " called \($0.description.quoted)\($0.description.suggestion(from: knownNames))"
        }
        let emptyMessage =
            repository.isLocal
            ? "No run\(qualifier ?? " with a --name") has ended yet. 'proviso status' shows those in progress\(arguments.context.scope.systemHint)."
            : "No run\(qualifier ?? "") that you have started has ended yet. Only root sees those of others."
        return try arguments.print(runs, orText: [emptyMessage])
    }

    /// Returns a table of `runs`. If `isDetailed` is true, each row is followed by its conditions and attempts.
    private static func formatLog(_ runs: [RunRecord], isDetailed: Bool) -> [String] {
        let rows = runs.map { run in
            let outcome =
                run.state == .blocked ? "blocked (\(run.verdict?.rawValue ?? "unknown"))" : run.state.rawValue
            return [
                (run.ended ?? run.requested).localText, run.name, outcome, run.status.map(String.init) ?? "-",
                run.detailText,
            ]
        }
        let lines = Table.format([["ENDED", "NAME", "OUTCOME", "STATUS", "DETAIL"]] + rows)
        guard isDetailed else { return lines }
        return [lines[0]]
            + zip(lines.dropFirst(), runs).flatMap { line, run in
                let attemptLines = (run.attempts ?? []).enumerated().map {
                    "attempt \($0 + 1), \($1.started.localText): \($1.detail?.controlEscaped ?? "it succeeded")"
                }
                return [line] + (run.conditions.map(\.summaryLine) + attemptLines).map { "    " + $0 }
            }
    }

    /// Prints the stored output of the run `name`. At a terminal, control characters are escaped.
    private static func printOutput(of name: ResourceName?, in repository: any RunRepository) async throws
        -> ExitStatus
    {
        guard let name else { throw RequestError(.missingValue, "--output needs the name of a run") }
        guard var output = try await repository.output(of: name) else {
            Console.printError(
                repository.isLocal
                    ? "no output of \(name.description.quoted) has been kept; run it with --keep-output"
                    : "\(name.description.quoted) has no output that you may see; that requires show-output and a run that you started"
            )
            return .exited(1)
        }
        if isatty(STDOUT_FILENO) == 1 {
            let lines = String(decoding: output, as: UTF8.self).split(
                omittingEmptySubsequences: false, whereSeparator: \.isNewline)
            output = Array(lines.map(\.controlEscaped).joined(separator: "\n").utf8)
        }
        try FileDescriptor.write(output, to: STDOUT_FILENO)
        return .exited(0)
    }
}
