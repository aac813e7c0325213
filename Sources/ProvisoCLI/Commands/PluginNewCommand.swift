@_spi(Providers) import Proviso
import ProvisoRuns
import ProvisoScaffolding

extension CommandOption {
    fileprivate static let language: CommandOption = .init(
        "language", .choice(PluginScaffold.Language.allCases.map(\.rawValue)),
        "the plugin's implementation language")
    fileprivate static let source: CommandOption = .init(
        "source", .text("URL"), "Proviso's git URL, for Swift (the checkout that built this program)")
}

extension Subcommand {
    static let pluginNew: Subcommand = Subcommand(
        name: "plugin new", synopsis: "NAME --language manifest|shell|python|swift|c [--source URL]",
        summary: "Create a condition plugin from a template",
        details:
            "It creates the directory NAME, and prints the commands that build, install and test the plugin.",
        options: [.language, .source], operandCount: 1...1
    ) { arguments in
        guard let language = arguments.parsed[.language] else {
            throw RequestError(.missingValue, "missing option: \(CommandOption.language.usage)")
        }
        let scaffold = try PluginScaffold(
            name: arguments.operands[0], language: .init(parsing: language, for: "--language"),
            source: arguments.parsed[.source], in: arguments.context)
        try scaffold.writeFiles()
        try Console.print(scaffold.instructions)
        return .exited(0)
    }
}
