@_spi(Providers) import Proviso
import ProvisoRunStore
import ProvisoRuns

extension CommandOption {
    fileprivate static let quiet: CommandOption = .init("quiet", .none, "print nothing")
}

extension Subcommand {
    static let check: Subcommand = Subcommand(
        name: "check", synopsis: "[OPTION]...", summary: "Evaluate conditions and print their verdicts",
        details: """
            \(gateHelp)
            It prompts, but runs no prepare step and records nothing.
            The exit status is 0 satisfied, 1 unmet or refused, 255 unknown or usage error.
            """,
        options: CommandOption.gate + [.blockedStatus, .json, .quiet, .system], evaluatesGate: true,
        errorExitCode: .checkError
    ) { arguments in
        let gate = try GateSpecification(arguments.parsed)
        let isJSON = arguments.parsed.contains(.json)
        let isQuiet = arguments.parsed.contains(.quiet)
        if isJSON, isQuiet { throw RequestError(.conflict, "give --json or --quiet, not both") }
        return try await TerminationSignalHandler.run {
            let queue = AsyncOperationQueue(clock: .system, observers: isQuiet ? [] : [ProgressPrinter()])
            let report = try await gate.check(in: arguments.context, on: queue, for: .caller)
            if isJSON {
                try Console.printJSON(CheckOutput(report))
            } else if !isQuiet, !report.conditions.isEmpty {
                try Console.print(
                    report.conditions.map { ConditionRecord($0).summaryLine }.joined(separator: "\n"))
            }
            let exitCode = report.verdict.kind == .unknown ? ExitCode.checkError : .checkUnsatisfied
            return .exited(report.verdict.isSatisfied ? 0 : arguments.blockedStatus ?? exitCode.rawValue)
        }
    }
}
