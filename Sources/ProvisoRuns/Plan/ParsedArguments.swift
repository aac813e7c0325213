import CProviso
import Glibc
@_spi(Providers) import Proviso

/// Command-line arguments, parsed into options and operands by `getopt_long`.
package struct ParsedArguments: Sendable {
    /// `getopt_long` stores its state in globals such as `optind`, so this lock serializes parsing.
    private static let getoptState: Locked<proviso_getopt_state> = Locked(proviso_getopt_state())

    /// The options and their values, in command-line order.
    package private(set) var options: [(option: CommandOption, value: String)] = []
    private var locations: [Int: FileLocation] = [:]
    package private(set) var operands: [String] = []
    /// The first parse error. Parsing continues after it, so that a later `--blocked-status` still applies.
    package private(set) var firstError: RequestError?

    package init(_ arguments: [String], options definitions: [CommandOption]) {
        let firstCode: Int32 = 256
        let cStrings = ([""] + arguments).map { strdup($0) }
        let table = definitions.enumerated().map { index, definition in
            option(
                name: strdup(definition.name), has_arg: definition.value == .none ? 0 : 1, flag: nil,
                val: firstCode + Int32(index))
        }
        defer {
            for text in cStrings + table.map({ UnsafeMutablePointer(mutating: $0.name) }) { free(text) }
        }
        let argv = cStrings + [nil]
        let longOptions = table + [option()]
        Self.getoptState.withLock { state in
            state = proviso_getopt_state()
            while case let code = proviso_next_option(Int32(cStrings.count), argv, longOptions, &state),
                code != -1
            {
                let value = state.value.map { String(cString: $0) } ?? ""
                switch code {
                case 1: operands.append(value)
                case firstCode...: options.append((definitions[Int(code - firstCode)], value))
                case Int32(UInt8(ascii: "h")) where definitions.contains(.help): options.append((.help, ""))
                default:
                    let index = max(0, Int(state.argument_index) - 1)
                    firstError = firstError ?? Self.makeError(for: arguments[index], definitions)
                }
            }
            operands += arguments.dropFirst(Int(state.next) - 1)
        }
    }

    /// Wraps options that did not come from a command line. `locations` maps an index in `options` to its file
    /// location.
    package init(_ options: [(option: CommandOption, value: String)], locations: [Int: FileLocation] = [:]) {
        self.options = options
        self.locations = locations
    }

    package func contains(_ option: CommandOption) -> Bool { self[option] != nil }

    /// The last value given for `option`.
    package subscript(option: CommandOption) -> String? { options.last { $0.option == option }?.value }

    /// Applies `parser` to the last value of `option`, or returns `nil` if the option is absent. An error is rethrown
    /// with the option's source location.
    func parse<Value>(_ option: CommandOption, with parser: (String) throws -> Value) throws(RequestError)
        -> Value?
    {
        do { return try self[option].map(parser) } catch { throw addLocation(to: error, for: option) }
    }

    /// Calls `body` with each option, its value and its source location. An error is attributed to that location.
    func forEachOption(_ body: (CommandOption, String, FileLocation?) throws -> Void) throws(RequestError) {
        for (index, (option, value)) in options.enumerated() {
            do { try body(option, value, locations[index]) } catch {
                throw RequestError(wrapping: error, at: locations[index])
            }
        }
    }

    /// Attributes `error` to the source location of the last `option`.
    func addLocation(to error: any Error, for option: CommandOption) -> RequestError {
        RequestError(wrapping: error, at: options.lastIndex { $0.option == option }.flatMap { locations[$0] })
    }

    /// Returns the error for an `argument` that `getopt_long` rejected, with a spelling suggestion if one is close.
    private static func makeError(for argument: String, _ definitions: [CommandOption]) -> RequestError {
        let name = String(argument.drop { $0 == "-" }.prefix { $0 != "=" })
        if argument.hasPrefix("--"), let option = definitions.first(where: { $0.name == name }) {
            let problem = option.value == .none ? "takes no value" : "needs a value"
            return RequestError("--\(name) \(problem); write \(option.usage)")
        }
        let candidates = definitions.map { "--" + $0.name }
        let hint = name.trimmed.isEmpty ? "" : ("--" + name).suggestion(from: candidates)
        return RequestError(.unknownName, "there is no option \(argument.quoted)\(hint)")
    }
}
