@_spi(Providers) import Proviso

/// A manifest-only plugin, which compares a D-Bus property and spawns no process.
struct PropertyPlugin: ConditionProvider, Hashable {
    /// The verdict when the service is not running, from the key `property.absent`.
    private enum MissingServicePolicy: String, CaseIterable {
        case unknown
        case unmet
    }

    let description: ProviderDescription
    let rule: PropertyRule
    /// Whether the verdict is unmet instead of unknown when the service is not running.
    let isUnmetWhenAbsent: Bool
    let interval: Duration?
    let exclusions: [ExclusionCategory]

    init(_ file: PluginFile) throws {
        var manifest = try Manifest<String>(at: file.manifestPath() ?? file.path)
        guard let rule = manifest.property else {
            throw PluginError(
                file.path,
                "is a manifest without an executable; install \(file.name.quoted) in the same directory, or add the key 'property'"
            )
        }
        let conflictingKeys: KeyValuePairs = [
            "prepare": manifest.prepare != nil, "watch": manifest.watch != nil,
            "prompts": manifest.prompts == true, "timeLimit": manifest.timeLimit != nil,
            "options": manifest.options?.isEmpty == false,
        ]
        if let key = conflictingKeys.first(where: \.value)?.key {
            throw PluginError(
                file.path, "has the key \(key.quoted), which cannot be combined with 'property'; remove it")
        }
        manifest.options = [:]
        description = manifest.description(of: file, argument: rule.usesArgument ? "VALUE" : "")
        switch (description.argument, rule.usesArgument) {
        case (.required, true), (.none, false): break
        case (_, true):
            throw PluginError(
                file.path,
                "compares with \"$1\", so its key 'argument' must declare a required argument, such as \"VALUE\""
            )
        case (_, false):
            throw PluginError(
                file.path,
                "has the key 'argument' but does not use it; compare with \"$1\", or remove the key")
        }
        do {
            isUnmetWhenAbsent =
                try MissingServicePolicy(parsing: rule.absent ?? "unknown", for: "it") == .unmet
        } catch {
            throw PluginError(file.path, "has an invalid value for the key 'absent': \(error)")
        }
        self.rule = rule
        interval = manifest.interval
        exclusions = (manifest.exclusions ?? []).map(ExclusionCategory.init)
    }

    func makeCondition(_ request: ConditionRequest) throws -> any OperationCondition {
        _ = try rule.bounds(for: request)
        return PropertyPluginCondition(plugin: self, request: request)
    }
}
