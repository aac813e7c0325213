/// A parsed request for a condition: `NAME:ARGUMENT` and its options.
public struct ConditionRequest: Hashable, Sendable {
    /// The provider's name, in lower case.
    public var name: String
    /// The text after the first colon, verbatim, or an empty string.
    public var argument: String
    /// The options, by lower-case name.
    public var options: [String: String]
    /// The name of the run that is being gated, if it has one.
    public var runName: String?
    /// A description of the workload, for display in a prompt.
    public var purpose: String?
    /// The same as ``purpose`` if that is text written for display, and `nil` if it is a command line.
    public var summary: String?
    /// A description of the requester and its location, for display in a prompt, if the requester is not the subject.
    public var origin: String?
    /// The gate's wait policy, if known.
    public var wait: WaitPolicy?
    /// The working directory for programs and relative paths, or `nil` for that of the current process.
    public var workingDirectory: String?
    /// The complete environment for programs that the condition starts, or `nil` for that of this process.
    public var environment: [String: String]?

    /// Parses `word`, which has the form `NAME` or `NAME:ARGUMENT`.
    public init(_ word: String, options: [String: String] = [:]) {
        let scalars = word.unicodeScalars
        let prefix = scalars.prefix { $0 != ":" }
        name = String(prefix).trimmed.lowercased()
        argument = String(scalars[prefix.endIndex...].dropFirst())
        self.options = options
    }

    /// The request in the form `NAME` or `NAME:ARGUMENT`.
    public var word: String { argument.isEmpty ? name : "\(name):\(argument)" }

    /// Parses the option `key` as `type`. Returns `nil` if it is absent, and throws if its value is invalid.
    public func option<Value: ParameterValue>(_ key: String, as type: Value.Type = Value.self)
        throws(RequestError) -> Value?
    {
        try parseOption(key) { text throws(RequestError) in
            try parseValue(text, as: "the option \(key.quoted)")
        }
    }

    /// Parses `text` as `Value`. An error names the condition and `part`, such as "the argument".
    package func parseValue<Value: ParameterValue>(_ text: String, as part: String) throws(RequestError)
        -> Value
    {
        do { return try Value(parameter: text) } catch {
            throw RequestError(.invalidValue, "in \(part) of \(name.quoted)", underlying: error)
        }
    }

    /// Parses the option `key` as a duration. Returns `nil` if it is absent, and throws if its value is invalid.
    public func duration(_ key: String) throws(RequestError) -> Duration? { try option(key) }

    /// Parses the option `key` as a case of `type`, ignoring letter case. Returns `nil` if it is absent, and throws if
    /// no case matches.
    public func choice<Choice: RawRepresentable<String> & CaseIterable>(
        _ key: String, of type: Choice.Type
    ) throws(RequestError) -> Choice? {
        try parseOption(key) { text throws(RequestError) in try Choice(parsing: text, for: key) }
    }

    /// Applies `parse` to the value of the option `key`, if it was given, and attributes any error to that option.
    private func parseOption<Value>(_ key: String, with parse: (String) throws(RequestError) -> Value)
        throws(RequestError) -> Value?
    {
        do { return try options[key].map(parse) } catch { throw error.forOption(key) }
    }
}

extension RawRepresentable<String> where Self: CaseIterable {
    /// Parses `text` as a raw value, ignoring letter case. The error names `label` and lists the valid values.
    package init(parsing text: String, for label: String) throws(RequestError) {
        guard let choice = Self(rawValue: text.trimmed.lowercased()) else {
            let names = Self.allCases.map(\.rawValue)
            throw RequestError(
                "\(label) cannot be \(text.quoted)\(text.suggestion(from: names)); "
                    + "use \(names.dropLast().joined(separator: ", ")) or \(names.last ?? "")")
        }
        self = choice
    }
}
