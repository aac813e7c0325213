/// Creates a condition from a name, an argument and options, as given on the command line.
public protocol ConditionProvider: Sendable {
    /// The name, and the help that `proviso conditions` shows.
    var description: ProviderDescription { get }

    /// Creates the condition for `request`, which has already been validated against ``description``.
    ///
    /// - Throws: ``RequestError`` if the argument or an option value is invalid.
    func makeCondition(_ request: ConditionRequest) throws -> any OperationCondition
}

/// A provider's metadata: its name, help text, argument, options and traits.
public struct ProviderDescription: Hashable, Sendable {
    /// Whether the condition takes an argument. The associated value is the argument's placeholder in help.
    public enum Argument: Hashable, Sendable {
        /// The condition takes no argument.
        case none
        /// The argument is optional.
        case optional(String)
        /// The argument is required.
        case required(String)
    }

    /// A property of a condition that the CLI and the services check before they accept a request for it.
    public enum Trait: String, Hashable, Sendable, CaseIterable {
        /// The condition may prompt the user, so it cannot be monitored.
        case prompts
        /// The prompt confirms the run itself, so an approval also applies to its later attempts.
        case asksConsent = "asks-consent"
        /// The condition executes a program that the request specifies.
        case runsProgram = "runs-program"
        /// The argument may be a path. A relative path is resolved against the requester's working directory.
        case takesPath = "takes-path"
        /// The condition reads only system state that any user can see, so it may be evaluated for an unauthorized
        /// caller.
        case readsPublicState = "reads-public-state"
        /// The condition checks the requester's authorization, which root always has.
        case authorizes
        /// The condition depends on an intermittent resource, such as power or the network, so a scheduled task waits
        /// for it.
        case transient
    }

    /// The condition's name, in lower case.
    public var name: String
    /// The help text, which states in a few sentences when the condition is satisfied.
    public var help: String
    /// The argument that the condition takes.
    public var argument: Argument
    /// An argument that `proviso plugin test` can try.
    public var example: String?
    /// Help for each option, by lower-case name, or `nil` to accept any option.
    public var options: [String: String]?
    /// Antonyms that users may enter, such as "offline", for error hints. The prefixes "un" and "not-" need no entry.
    public var opposites: [String] = []
    /// The condition's traits.
    public var traits: Set<Trait> = []
    /// The options that select the subject of the evaluation. A service does not let callers set them.
    public var subjectOptions: Set<String> = ["subject"]
    /// The path of the file that defines the provider, or `nil` if it is bundled.
    public var source: String?
    /// The load error of an installed provider, or `nil` if it is usable.
    public var fault: String?

    /// Creates a description. If `options` is `nil`, any option is accepted.
    public init(name: String, argument: Argument = .none, help: String, options: [String: String]? = [:]) {
        self.name = name
        self.argument = argument
        self.help = help
        self.options = options
    }

    /// Whether the condition can be monitored while an operation runs.
    public var canBeWatched: Bool { !traits.contains(.prompts) }

    /// The usage syntax, such as `idle[:DURATION]`.
    public var usage: String {
        switch argument {
        case .none: name
        case .optional(let label): "\(name)[:\(label)]"
        case .required(let label): "\(name):\(label)"
        }
    }

    /// Validates `request` against this description.
    ///
    /// - Throws: ``RequestError`` if the argument is missing or unexpected, or an option is unknown.
    public func validate(_ request: ConditionRequest) throws(RequestError) {
        switch argument {
        case .none where !request.argument.isEmpty:
            throw RequestError("\(name.quoted) takes no argument; remove \((":" + request.argument).quoted)")
        case .required where request.argument.trimmed.isEmpty:
            throw RequestError(.missingValue, "\(name.quoted) needs an argument; write \(usage)")
        default: break
        }
        guard let knownKeys = options?.keys.sorted(),
            let key = request.options.keys.sorted().first(where: { !knownKeys.contains($0) })
        else { return }
        let hint = knownKeys.isEmpty ? "it takes none" : "it takes " + knownKeys.joined(separator: ", ")
        let message = "\(name.quoted) has no option \(key.quoted)\(key.suggestion(from: knownKeys)); \(hint)"
        throw RequestError(message).forOption(key)
    }
}
