/// A type that can be parsed from a condition's argument or option.
///
/// A `CaseIterable` enumeration with `String` raw values only needs to declare the conformance.
public protocol ParameterValue: Sendable {
    /// The valid values to list in help, or an empty array if they cannot be enumerated.
    static var choices: [String] { get }

    /// Parses `text`. If it is invalid, throws an error that describes the expected format.
    init(parameter text: String) throws

    /// The text that represents this value as a default in help.
    var parameterText: String { get }
}

extension ParameterValue {
    /// An empty array.
    public static var choices: [String] { [] }
    /// The value's description.
    public var parameterText: String { "\(self)" }
}

extension ParameterValue where Self: RawRepresentable<String> & CaseIterable {
    /// The raw values of all cases.
    public static var choices: [String] { allCases.map(\.rawValue) }

    /// Parses a raw value, ignoring letter case.
    public init(parameter text: String) throws { try self.init(parsing: text, for: "it") }

    /// The raw value.
    public var parameterText: String { rawValue }
}

extension String: ParameterValue {
    /// Uses `text` unchanged.
    public init(parameter text: String) { self = text }
}

extension Int: ParameterValue {
    /// Parses a decimal integer.
    public init(parameter text: String) throws {
        guard let number = Int(text.trimmed) else { throw RequestError("\(text.quoted) is not an integer") }
        self = number
    }
}

extension Double: ParameterValue {
    /// Parses a finite number.
    public init(parameter text: String) throws {
        guard let number = Double(text.trimmed), number.isFinite else {
            throw RequestError("\(text.quoted) is not a number; write it like 2 or 0.5")
        }
        self = number
    }
}

extension Bool: ParameterValue {
    /// Parses `yes`, `true`, `on` or `1` as true, and `no`, `false`, `off` or `0` as false.
    public init(parameter text: String) throws {
        let token = text.trimmed.lowercased()
        self = ["yes", "true", "on", "1"].contains(token)
        guard self || ["no", "false", "off", "0"].contains(token) else {
            throw RequestError("\(text.quoted) is neither yes nor no")
        }
    }

    /// "yes" or "no".
    public var parameterText: String { self ? "yes" : "no" }
}

extension Duration: ParameterValue {
    /// Parses a duration such as `90s` or `1h30m`.
    public init(parameter text: String) throws { try self.init(parsing: text) }

    /// The duration in the format that the initializer parses.
    public var parameterText: String { text }
}
