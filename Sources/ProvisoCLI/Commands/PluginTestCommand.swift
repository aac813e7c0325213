import FoundationEssentials
@_spi(Providers) import Proviso
import ProvisoPlugins
import ProvisoRuns

extension Subcommand {
    static let pluginTest: Subcommand = Subcommand(
        name: "plugin test", synopsis: "NAME[:ARGUMENT] [--with KEY=VALUE]...",
        summary: "Test that a plugin conforms to the plugin contract",
        details: """
            NAME can be the path of a plugin that is not installed. The test shows no prompt and runs no prepare step.
            The exit status is 1 if the plugin violates the contract, regardless of its verdict.
            """,
        options: [.with, .name, .system], operandKind: .condition, operandCount: 1...1
    ) { arguments in
        let (condition, plugins) = try resolvePlugin(arguments.operands[0])
        let gate = try GateSpecification(ParsedArguments([(.if, condition)] + arguments.parsed.options))
        var request = gate.requests[0]
        request.runName = gate.name?.description
        request.purpose = "a test of the plugin"
        guard !RunContext.user.registry.isBundled(request.name) else {
            throw RequestError(
                .conflict,
                "\(request.name.quoted) is a bundled condition, which a plugin cannot replace; try it with 'proviso check'"
            )
        }
        return try await TerminationSignalHandler.run { [request] in
            let results = try await PluginConformanceTest(request, plugins: plugins).results
            let rows = results.map { [$0.severity.rawValue, $0.checkName, $0.message] }
            let lines = Table.format(rows) { row, column in
                column == 0 ? [.ok: .green, .note: .yellow, .failed: .red][results[row].severity] : nil
            }
            try Console.print(lines.joined(separator: "\n"))
            return .exited(results.contains { $0.severity == .failed } ? 1 : 0)
        }
    }

    /// Resolves `operand`, which is `NAME[:ARGUMENT]` or `PATH[:ARGUMENT]`, to a condition and the plugins to search.
    /// For a path, the name comes from the file name, and only the file's directory is searched.
    private static func resolvePlugin(_ operand: String) throws -> (condition: String, InstalledPlugins) {
        let path = String(operand.prefix { $0 != ":" })
        guard path.hasSlash else { return (operand, RunContext.user.plugins) }
        let file = URL(filePath: path).standardizedFileURL
        let name = ["so", "json", "json5"].contains(file.pathExtension) ? file.deletingPathExtension() : file
        let plugins = InstalledPlugins(
            directories: [file.deletingLastPathComponent().path],
            nativeModules: .childProcess(proviso: RunContext.executable))
        return (name.lastPathComponent + operand.dropFirst(path.count), plugins)
    }
}
