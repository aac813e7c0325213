/// A provider that is defined by a description and a factory closure.
public struct BlockProvider: ConditionProvider {
    /// The name, help and options.
    public let description: ProviderDescription
    private let factory: @Sendable (ConditionRequest) throws -> any OperationCondition

    /// Creates a provider. The parameters before `make` correspond to the properties of ``ProviderDescription``.
    public init(
        name: String, argument: ProviderDescription.Argument = .none, help: String,
        options: [String: String] = [:], opposites: [String] = [],
        traits: Set<ProviderDescription.Trait> = [],
        make: @escaping @Sendable (ConditionRequest) throws -> any OperationCondition
    ) {
        var description = ProviderDescription(name: name, argument: argument, help: help, options: options)
        description.opposites = opposites
        description.traits = traits
        self.description = description
        self.factory = make
    }

    /// Creates a provider from declared `parameters`. `make` receives their parsed values, in order.
    ///
    /// ```swift
    /// BlockProvider(
    ///     name: "quiet", help: "Holds when the load is below LOAD.",
    ///     taking: .argument("LOAD", as: Double.self),
    ///     .option("interval", "polling interval", default: Duration.seconds(30))
    /// ) { load, interval in QuietCondition(below: load, pollInterval: interval) }
    /// ```
    public init<each Value>(
        name: String, help: String, taking parameters: repeat Parameter<each Value>, opposites: [String] = [],
        traits: Set<ProviderDescription.Trait> = [],
        make: @escaping @Sendable (repeat each Value) throws -> any OperationCondition
    ) {
        var description = ProviderDescription(name: name, help: help)
        description.opposites = opposites
        description.traits = traits
        for parameter in repeat each parameters { parameter.describe(&description) }
        self.description = description
        self.factory = { request in try make(repeat (each parameters).read(request)) }
    }

    /// Calls the closure.
    public func makeCondition(_ request: ConditionRequest) throws -> any OperationCondition {
        try factory(request)
    }
}
