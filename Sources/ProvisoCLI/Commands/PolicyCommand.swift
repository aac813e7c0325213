@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoPolkit
import ProvisoRuns

extension CommandOption {
    fileprivate static let message: CommandOption = .init(
        "message", .text("TEXT"), "the message of the authentication dialog")
    fileprivate static let auth: CommandOption = .init(
        "auth", .choice(PolkitPolicy.Authentication.allCases.map(\.rawValue)),
        "who must authenticate (admin)")
    fileprivate static let keep: CommandOption = .init(
        "keep", .none, "let polkit retain the authorization for a few minutes")
}

extension Subcommand {
    static let policy: Subcommand = Subcommand(
        name: "policy", synopsis: "ACTION --message TEXT [--auth self|admin] [--keep]",
        summary: "Print the definition of a polkit action",
        details: "Pipe it to: sudo install -m 644 /dev/stdin /usr/share/polkit-1/actions/ACTION.policy",
        options: [.message, .auth, .keep], operandCount: 1...1
    ) { arguments in
        guard let message = arguments.parsed[.message] else {
            throw RequestError(.missingValue, "give --message TEXT, which the password dialog will show")
        }
        let policy = try PolkitPolicy(
            action: arguments.operands[0], message: message,
            authentication: .init(parsing: arguments.parsed[.auth] ?? "admin", for: "--auth"),
            keep: arguments.parsed.contains(.keep))
        try Console.print(policy.document)
        return .exited(0)
    }
}
