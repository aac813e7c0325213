@_spi(Providers) import Proviso
import ProvisoRuns

/// The description of one condition in `proviso conditions`. The property names are the keys of `--json`.
private struct ConditionOutput: Encodable {
    let name: String
    let usage: String
    let help: String
    let options: [String: String]
    let source: String
    let traits: [String]
    /// The plugin's load error, if any.
    let fault: String?

    init(_ provider: ProviderDescription) {
        name = provider.name
        usage = provider.usage
        help = provider.help
        options = provider.options ?? [:]
        source = provider.source ?? "bundled"
        fault = provider.fault
        traits = (provider.traits.map(\.rawValue) + (provider.canBeWatched ? ["watchable"] : [])).sorted()
    }

    /// The entry in the plain-text listing: the usage and source, the help or load error, and the options.
    var text: String {
        let heading = "\(usage.controlEscaped)  (\(source.controlEscaped))"
        let loadError = fault.map { Console.colorize("broken: ", .red) + $0.controlEscaped }
        let rows = Table.format(options.sorted(by: <).map { ["--with \($0)=", $1] })
        return ([heading, loadError ?? help.controlEscaped] + rows).joined(separator: "\n    ")
    }
}

extension Subcommand {
    static let conditions: Subcommand = Subcommand(
        name: "conditions", synopsis: "[NAME] [--json]",
        summary: "List the available conditions, with their options and source files",
        options: [.json, .system], operandKind: .condition, operandCount: 0...1
    ) { arguments in
        let registry = arguments.context.registry
        let providers: [ProviderDescription]
        if let operand = arguments.operands.first {
            providers = [try await registry.description(of: ConditionRequest(operand).name)]
        } else {
            providers = await registry.descriptions()
            for loadError in registry.faults { Console.printError(loadError) }
        }
        let outputs = providers.map(ConditionOutput.init)
        try arguments.print(outputs, orText: outputs.map(\.text))
        return .exited(arguments.operands.isEmpty || providers[0].fault == nil ? 0 : ExitCode.error.rawValue)
    }
}
