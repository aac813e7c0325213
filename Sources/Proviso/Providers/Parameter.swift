/// A condition's argument or one of its options, declared once for parsing, errors and help.
///
/// See ``BlockProvider/init(name:help:taking:opposites:traits:make:)``.
public struct Parameter<Value>: Sendable {
    /// Adds the parameter to a provider's description.
    let describe: @Sendable (inout ProviderDescription) -> Void
    /// Parses the parameter's value from a request.
    let read: @Sendable (ConditionRequest) throws -> Value

    /// Declares the option `key`, whose value is `nil` if it is omitted.
    public static func option<Wrapped: ParameterValue>(_ key: String, _ help: String, as type: Wrapped.Type)
        -> Parameter
    where Value == Wrapped? {
        Parameter(describe: { $0.options?[key] = Wrapped.formatHelp(help) }, read: { try $0.option(key) })
    }
}

extension Parameter where Value: ParameterValue {
    /// Declares the argument, which is the text after the colon.
    ///
    /// - Parameters:
    ///   - label: The argument's placeholder in help.
    ///   - type: The type to parse the argument as.
    ///   - value: The default value. If it is `nil`, the argument is required.
    ///   - example: The argument that `proviso plugin test` uses if none is given.
    public static func argument(
        _ label: String, as type: Value.Type = Value.self, default value: Value? = nil, example: String? = nil
    ) -> Parameter {
        Parameter {
            $0.argument = value == nil ? .required(label) : .optional(label)
            $0.example = example
        } read: { request in
            if let value, request.argument.trimmed.isEmpty { return value }
            return try request.parseValue(request.argument, as: "the argument")
        }
    }

    /// Declares the option `key` with the default `value`, which is shown in help.
    public static func option(_ key: String, _ help: String, default value: Value) -> Parameter {
        Parameter(
            describe: { $0.options?[key] = "\(Value.formatHelp(help)) (\(value.parameterText))" },
            read: { try $0.option(key) ?? value })
    }
}

extension Parameter<ConditionRequest> {
    /// The complete request, for a condition that needs the run's name or purpose.
    public static var request: Parameter { Parameter(describe: { _ in }, read: { $0 }) }
}

extension ParameterValue {
    /// Returns `help`, prefixed with the type's `choices` if it has any.
    fileprivate static func formatHelp(_ help: String) -> String {
        guard let last = choices.last else { return help }
        return "\(choices.dropLast().joined(separator: ", ")) or \(last): \(help)"
    }
}
