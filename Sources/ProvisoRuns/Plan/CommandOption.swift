/// The definition of a long option, shared by the parser, the help text, the manual page and shell completion.
package struct CommandOption: Hashable, Sendable {
    /// The type of an option's argument, which determines how it is completed.
    package enum Value: Hashable, Sendable {
        case none
        case text(String)
        case condition
        case choice([String])
    }

    package static let help: CommandOption = CommandOption("help", .none, "show this help")

    package let name: String
    package let value: Value
    package let help: String

    package init(_ name: String, _ value: Value, _ help: String) {
        self.name = name
        self.value = value
        self.help = help
    }

    /// The option's synopsis, such as `--lock NAME`.
    package var usage: String {
        switch value {
        case .none: "--\(name)"
        case .text(let label): "--\(name) \(label)"
        case .condition: "--\(name) COND"
        case .choice(let choices): "--\(name) \(choices.joined(separator: "|"))"
        }
    }
}
