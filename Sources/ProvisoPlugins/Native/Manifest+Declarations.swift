@_spi(Providers) import Proviso
import ProvisoNative

extension Manifest<Bool> {
    /// Creates a manifest from the reply of the module at `path` to `describe`. The reply's text is JSON, and its
    /// declarations are applied on top of that.
    init(_ reply: PluginReply, from path: String) throws(PluginError) {
        guard reply.status == 0, reply.text != nil || !reply.declarations.isEmpty else {
            throw PluginError(path, reply.text ?? "returned no manifest from describe")
        }
        self.init()
        if let text = reply.text { self = try Self.decode(Array(text.utf8), from: path) }
        for declaration in reply.declarations {
            do { try applyDeclaration(key: declaration.key, value: declaration.value) } catch {
                throw PluginError(path, "has an invalid declaration of \(declaration.key.quoted): \(error)")
            }
        }
    }

    /// Applies one call of the C interface's `declare`. Throws if `key` is unknown or `value` cannot be parsed.
    private mutating func applyDeclaration(key: String, value: String) throws {
        switch CodingKeys(rawValue: key) {
        case .help: help = value
        case .argument: argument = value
        case .example: example = value
        case .options: options = options ?? [:]
        case .timeLimit: timeLimit = try Duration(parsing: value)
        case .prompts: prompts = try Bool(parameter: value)
        case .exclusions: exclusions = (exclusions ?? []) + [value]
        case .interval: interval = try Duration(parsing: value)
        case .prepare: prepare = try Bool(parameter: value)
        case .watch: watch = try Bool(parameter: value)
        case nil where key.hasPrefix("options."):
            options = options ?? [:]
            options?[String(key.dropFirst("options.".count))] = value
        case nil, .property:
            let validKeys = CodingKeys.allCases.filter { $0 != .property }.map(\.rawValue)
            throw ProvisoError(
                .invalidData, "the valid keys are \(validKeys.joined(separator: ", ")) and options.NAME")
        }
    }
}
