/// A source of providers that are loaded lazily by name, such as installed plugins.
public protocol ProviderSource: Sendable {
    /// Returns the available provider names, without executing any provider.
    func names() -> [String]

    /// Returns the description of the provider `name`, or `nil` if there is none. Its `fault` is set if it failed to
    /// load.
    func description(of name: String) async -> ProviderDescription?

    /// Creates the condition for `request`, or returns `nil` if no provider has the requested name.
    func makeCondition(_ request: ConditionRequest) async throws -> (any OperationCondition)?

    /// Returns the errors that prevent provider discovery, such as an unreadable directory.
    func faults() -> [String]
}

extension ProviderSource {
    /// Returns an empty array.
    public func faults() -> [String] { [] }
}

/// Looks up bundled and installed providers by name. A bundled provider takes precedence over an installed one.
public struct ProviderRegistry: Sendable {
    /// Creates a provider on demand. Creating all providers eagerly would slow down process startup.
    package typealias Factory = @Sendable () -> any ConditionProvider

    private let providers: [String: Factory]
    private let source: (any ProviderSource)?

    /// Creates a registry of `providers`, which looks up other names in `source`. If names are duplicated, the first
    /// provider is used.
    public init(_ providers: [any ConditionProvider], fallingBackOn source: (any ProviderSource)? = nil) {
        let factories = providers.map { provider -> (String, Factory) in
            (provider.description.name, { provider })
        }
        self.init(factories: Dictionary(factories) { first, _ in first }, fallingBackOn: source)
    }

    package init(factories providers: [String: Factory], fallingBackOn source: (any ProviderSource)?) {
        self.providers = providers
        self.source = source
    }

    /// Returns a copy in which `wrap` is applied to each bundled provider.
    package func wrappingProviders(
        _ wrap: @escaping @Sendable (any ConditionProvider) -> any ConditionProvider
    ) -> ProviderRegistry {
        ProviderRegistry(factories: providers.mapValues { make in { wrap(make()) } }, fallingBackOn: source)
    }

    /// The names of all available providers, sorted.
    public var names: [String] { Set(providers.keys).union(source?.names() ?? []).sorted() }

    /// The errors that prevent provider discovery.
    public var faults: [String] { source?.faults() ?? [] }

    /// Returns the name of the condition that the unknown `name` appears to negate, allowing for misspellings.
    ///
    /// It returns `nil` if `name` is a known provider or resembles no antonym.
    public func opposite(of name: String) -> String? {
        let names = names
        guard !names.contains(name) else { return nil }
        let prefixes = ["un", "not", "not-", "no-", "non-", "!"]
        let descriptions = providers.values.map { $0().description }
        let antonyms = descriptions.flatMap { known in known.opposites.map { ($0, known.name) } }
        let negations = names.flatMap { known in prefixes.map { ($0 + known, known) } }
        let opposites = Dictionary(antonyms + negations) { first, _ in first }
        if let opposite = opposites[name] { return opposite }
        guard let match = name.closestMatch(in: opposites.keys, allowsPrefix: false) else { return nil }
        // A wrong suggestion to negate is harmful, so none is made if a known name has an equal or smaller edit
        // distance.
        let distance = name.editDistance(to: match)
        return names.allSatisfy { name.editDistance(to: $0) > distance } ? opposites[match] : nil
    }

    /// Returns the description of the provider `name`. If there is none, throws an error that suggests the closest
    /// name.
    public func description(of name: String) async throws(RequestError) -> ProviderDescription {
        if let provider = providers[name] { return provider().description }
        guard let description = await source?.description(of: name) else { throw makeUnknownNameError(name) }
        return description
    }

    /// Returns the description of the bundled provider `name`, or a stub with only the name. It never loads a plugin.
    package func descriptionWithoutLoading(of name: String) -> ProviderDescription {
        providers[name]?().description ?? ProviderDescription(name: name, help: "")
    }

    /// Returns whether `name` is a bundled provider.
    package func isBundled(_ name: String) -> Bool { providers[name] != nil }

    /// Returns whether the arguments and reasons of the provider `name` may be shown to unprivileged users.
    ///
    /// Those of a plugin, or of a condition that runs a program, may contain secrets.
    package func isPublic(_ name: String) -> Bool {
        providers[name]?().description.traits.contains(.runsProgram) == false
    }

    /// Returns the descriptions of all providers, sorted by name.
    public func descriptions() async -> [ProviderDescription] {
        let queue = AsyncOperationQueue(maxConcurrent: 8)
        var descriptions: [ProviderDescription] = []
        for handle in names.map({ name in queue.add { try await description(of: name) } }) {
            if let description = try? await handle.value { descriptions.append(description) }
        }
        return descriptions
    }

    /// Validates `request` and creates its condition.
    ///
    /// - Throws: ``RequestError`` if the name is unknown or the request is invalid, or the provider's error.
    public func makeCondition(_ request: ConditionRequest) async throws -> any OperationCondition {
        if let provider = providers[request.name]?() {
            try provider.description.validate(request)
            return try provider.makeCondition(request)
        }
        guard let condition = try await source?.makeCondition(request) else {
            throw makeUnknownNameError(request.name)
        }
        return condition
    }

    private func makeUnknownNameError(_ name: String) -> RequestError {
        guard name.first.map("\"'“‘".contains) != true else {
            return RequestError(
                "the condition \(name.controlEscaped) starts with a quote; remove the quotes around it")
        }
        let hint =
            opposite(of: name).map { " (it is the opposite of \($0.quoted))" } ?? name.suggestion(from: names)
        let message = "there is no condition \(name.quoted)\(hint); 'proviso conditions' lists them"
        return RequestError(.unknownName, ([message] + faults).joined(separator: "; "))
    }
}
