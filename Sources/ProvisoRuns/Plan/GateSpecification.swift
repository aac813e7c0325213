@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// The parsed options of a gate: its clauses, locks, wait policy and name.
package struct GateSpecification: Hashable, Sendable {
    /// One condition request, with the option that introduced it.
    package struct Term: Hashable, Sendable {
        package var request: ConditionRequest
        package let option: CommandOption
        /// The source locations of the term and of its `--with` options, if it was read from a file.
        fileprivate let location: FileLocation?
        fileprivate var optionLocations: [String: FileLocation] = [:]

        package var isNegated: Bool { [.unless, .orNot, .whileNot, .wheneverNot].contains(option) }

        /// Adds the term's source location, if it has one, to an `error` from creating its condition.
        func addLocation(to error: any Error) -> any Error {
            guard let location, !(error is CancellationError) else { return error }
            let optionLocation = (error as? RequestError)?.optionKey.flatMap { optionLocations[$0] }
            return RequestError(wrapping: error, at: optionLocation ?? location)
        }
    }

    /// A disjunction of terms: at least one must be satisfied.
    package struct Clause: Hashable, Sendable {
        package var terms: [Term]

        package var isSustained: Bool { CommandOption.monitoring.contains(terms[0].option) }
        package var isTrigger: Bool { [.whenever, .wheneverNot].contains(terms[0].option) }
    }

    /// The preceding condition or lock, to which the next `--with` or `--or` applies.
    private enum OptionTarget: Hashable {
        case unset
        case condition
        case lock(ResourceName)
    }

    /// The maximum number of options in a gate.
    package static let optionLimit: Int = 2000

    package private(set) var clauses: [Clause] = []
    /// The number of slots of each lock.
    package private(set) var locks: [ResourceName: Int] = [:]
    package private(set) var wait: WaitPolicy = .never
    /// Whether prompts and prepare steps are allowed. `--no-prompt` disables them.
    private(set) var isInteractive: Bool = true
    package private(set) var name: ResourceName?
    /// Whether the exclusion categories of the conditions are converted to locks.
    private(set) var locksExclusions: Bool = true
    private var optionTarget: OptionTarget = .unset

    /// Parses the gate options in `arguments`, and ignores all others.
    package init(_ arguments: ParsedArguments) throws(RequestError) {
        if let error = arguments.firstError { throw error }
        guard arguments.options.count <= Self.optionLimit else {
            throw RequestError(.limitExceeded, "a gate can have at most \(Self.optionLimit) options")
        }
        try arguments.forEachOption { try apply($0, $1, at: $2) }
        guard hasTriggers else { return }
        guard !arguments.contains(.wait) else {
            let message = "--wait has no effect with --whenever, which waits for as long as its trigger holds"
            throw arguments.addLocation(to: RequestError(.conflict, message, remedy: "remove it"), for: .wait)
        }
        wait = .forever
    }

    package var requests: [ConditionRequest] { clauses.flatMap(\.terms).map(\.request) }
    package var isSustained: Bool { clauses.contains(where: \.isSustained) }
    package var hasTriggers: Bool { clauses.contains(where: \.isTrigger) }

    /// A gate that contains only the trigger clauses.
    package var triggers: GateSpecification { filterClauses(where: \.isTrigger) }

    /// Returns a gate with the clauses that satisfy `isIncluded`, and without locks.
    package func filterClauses(where isIncluded: (Clause) -> Bool) -> GateSpecification {
        var subset = self
        subset.clauses = clauses.filter(isIncluded)
        subset.locks = [:]
        subset.locksExclusions = false
        return subset
    }

    private mutating func apply(_ option: CommandOption, _ value: String, at location: FileLocation?)
        throws(RequestError)
    {
        // An unset, unquoted shell variable makes `getopt_long` consume the next option as the value.
        guard !value.hasPrefix("--") else {
            throw RequestError(.missingValue, "--\(option.name) needs a value; write \(option.usage)")
        }
        switch option {
        case .if, .unless, .while, .whileNot, .whenever, .wheneverNot:
            clauses.append(Clause(terms: [try makeTerm(option, value, at: location)]))
            optionTarget = .condition
        case .or, .orNot:
            guard optionTarget == .condition else {
                throw RequestError(
                    .conflict, "--\(option.name) must follow --if, --unless, --while or --whenever")
            }
            clauses[clauses.count - 1].terms.append(try makeTerm(option, value, at: location))
        case .with: try setOption(value, at: location)
        case .lock:
            let name = try ResourceName(value)
            locks[name] = locks[name] ?? 1
            optionTarget = .lock(name)
        case .wait:
            wait = value.trimmed.lowercased() == "forever" ? .forever : .upTo(try Duration(parsing: value))
        case .noPrompt: isInteractive = false
        case .name: name = try ResourceName(value)
        default: break
        }
    }

    private func makeTerm(_ option: CommandOption, _ text: String, at location: FileLocation?)
        throws(RequestError) -> Term
    {
        let request = ConditionRequest(text)
        guard !request.name.isEmpty else {
            throw RequestError(
                .missingValue, "--\(option.name) needs a condition, such as ac-power, not \(text.quoted)")
        }
        return Term(request: request, option: option, location: location)
    }

    /// Applies the `KEY=VALUE` argument of `--with` to the preceding condition or lock.
    private mutating func setOption(_ assignment: String, at location: FileLocation?) throws(RequestError) {
        let scalars = assignment.unicodeScalars
        let keyScalars = scalars.prefix { $0 != "=" }
        let key = String(keyScalars).trimmed.lowercased()
        let value = String(scalars[keyScalars.endIndex...].dropFirst())
        guard !key.isEmpty, keyScalars.endIndex != scalars.endIndex else {
            throw RequestError("--with needs KEY=VALUE, not \(assignment.quoted)")
        }
        switch optionTarget {
        case .unset: throw RequestError(.conflict, "--with must follow the condition or lock that it is for")
        case .condition:
            let clauseIndex = clauses.count - 1
            let termIndex = clauses[clauseIndex].terms.count - 1
            clauses[clauseIndex].terms[termIndex].request.options[key] = value
            clauses[clauseIndex].terms[termIndex].optionLocations[key] = location
        case .lock(let name):
            guard key == "slots" else {
                throw RequestError(
                    "a lock has no option \(key.quoted)\(key.suggestion(from: ["slots"])); it takes slots")
            }
            guard let slots = Int(value.trimmed) else {
                throw RequestError("slots must be a number, not \(value.quoted)")
            }
            try FileLock.validate(slots: slots)
            locks[name] = slots
        }
    }
}
