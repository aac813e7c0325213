import FoundationEssentials
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// A plugin's manifest, as specified in docs/plugins.md. `Step` is the type of `prepare` and `watch`: a shell command
/// for an executable, or a Boolean for a native module.
struct Manifest<Step: Decodable & Sendable>: Sendable {
    enum CodingKeys: String, CodingKey, CaseIterable {
        case help
        case argument
        case example
        case options
        case timeLimit
        case prompts
        case exclusions
        case interval
        case prepare
        case watch
        case property
    }

    static var sizeLimit: Int { 64 * 1024 }

    var help: String?
    /// `NAME` for a required argument, `[NAME]` for an optional one, or empty for none.
    var argument: String?
    var example: String?
    var options: [String: String]?
    var timeLimit: Duration?
    var prompts: Bool?
    var exclusions: [String]?
    var interval: Duration?
    var prepare: Step?
    var watch: Step?
    var property: PropertyRule?

    /// Decodes `bytes` as JSON or JSON5. `path` is used only in error messages.
    static func decode(_ bytes: [UInt8], from path: String) throws(PluginError) -> Manifest {
        guard bytes.count <= sizeLimit else { throw PluginError(path, "is a manifest of more than 64 KiB") }
        do { return try JSONDecoder.json5.decode(Manifest.self, from: Data(bytes)) } catch {
            throw PluginError(path, ManifestError(error, in: bytes).description)
        }
    }

    /// Returns the provider description of the plugin in `file`. `argument` is the default for the key of that name.
    func description(of file: PluginFile, argument: String) -> ProviderDescription {
        var description = ProviderDescription(
            name: file.name, argument: .init(manifestText: self.argument?.trimmed ?? argument),
            help: help ?? "An installed plugin without help.",
            options: options.map {
                Dictionary($0.map { ($0.trimmed.lowercased(), $1) }) { first, _ in first }
            })
        description.source = file.path
        description.example = example
        return description
    }
}

extension Manifest: Decodable {
    /// Validates the ownership and permissions of `path`, then reads and decodes the file.
    init(at path: String) throws {
        try PluginFile.validatePermissions(of: path)
        guard let bytes = try? FileDescriptor.contents(of: path, limit: Self.sizeLimit) else {
            throw PluginError(path, "cannot be read; check its permissions")
        }
        self = try Self.decode(bytes, from: path)
    }

    init(from decoder: any Decoder) throws {
        let keys = try ManifestContainer(decoder, validKeys: CodingKeys.allCases.map(\.rawValue))
        help = try keys["help"]
        argument = try keys["argument"]
        example = try keys["example"]
        options = try keys["options"]
        timeLimit = try keys.decodeDuration("timeLimit")
        prompts = try keys["prompts"]
        exclusions = try keys["exclusions"]
        interval = try keys.decodeDuration("interval")
        prepare = try keys["prepare"]
        watch = try keys["watch"]
        property = try keys["property"]
    }
}

extension ProviderDescription.Argument {
    init(manifestText text: String) {
        if text.hasPrefix("["), text.hasSuffix("]") {
            self = .optional(String(text.dropFirst().dropLast()))
        } else {
            self = text.isEmpty ? .none : .required(text)
        }
    }
}
