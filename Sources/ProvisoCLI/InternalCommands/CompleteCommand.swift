@_spi(Providers) import Proviso
import ProvisoExecution
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

extension Subcommand {
    /// Prints the completions of the last argument after `--`. Each shell's completion script calls this.
    static let complete: Subcommand = Subcommand(name: "complete", operandCount: 1...Int.max) { arguments in
        let prefix = arguments.operands[arguments.operands.count - 1]
        let matches = candidates(after: arguments.operands.dropLast(), in: arguments.context)
            .filter { $0.hasPrefix(prefix) && $0.controlEscaped == $0 }
        if !matches.isEmpty { try Console.print(matches.joined(separator: "\n")) }
        return .exited(0)
    }

    /// Returns the subcommand names, option values, operands or options that can follow `previous`.
    private static func candidates(after previous: [String], in context: RunContext) -> [String] {
        guard let subcommand = try? Program.findSubcommand(previous[...]) else {
            let names = documented.map { $0.name.split(separator: " ").map(String.init) }
                .filter { $0.starts(with: previous) }
            return Set(names.compactMap { $0.dropFirst(previous.count).first }).sorted()
                + (previous.isEmpty ? ["--help", "--version"] : [])
        }
        switch subcommand.options.first(where: { "--" + $0.name == previous.last })?.value ?? .none {
        case .condition: return conditionCandidates(in: context)
        case .choice(let choices): return choices
        case .text: return []
        case .none:
            return subcommand.operandCandidates(in: context)
                + (subcommand.options + [.help]).map { "--" + $0.name }
        }
    }

    /// Returns the condition names, with a colon appended to each bundled condition that requires an argument. Plugins
    /// get no colon, because completion never executes a plugin.
    private static func conditionCandidates(in context: RunContext) -> [String] {
        let namesWithArgument = context.bundledDescriptions.filter { $0.usage.hasPrefix($0.name + ":") }
            .map(\.name)
        return context.registry.names.map { namesWithArgument.contains($0) ? $0 + ":" : $0 }
    }

    private func operandCandidates(in context: RunContext) -> [String] {
        switch operandKind {
        case .none, .command: []
        case .condition: context.registry.names
        case .runName: (try? context.runStore().runNames()) ?? []
        case .taskName: (try? TaskStore(in: context).names) ?? []
        case .choices(let choices): choices
        }
    }
}
