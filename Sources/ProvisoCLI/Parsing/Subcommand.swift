import Glibc
@_spi(Providers) import Proviso
import ProvisoExecution
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// The definition of a `proviso` subcommand, from which argument parsing, `--help`, the manual page and shell
/// completion are derived.
struct Subcommand: Sendable {
    /// The kind of operand that a subcommand takes, which determines its shell completions.
    enum OperandKind: Sendable {
        case none
        case condition
        case runName
        case taskName
        case choices([String])
        /// The command after `--`.
        case command
    }

    /// The parsed and validated arguments that `action` receives.
    struct Arguments: Sendable {
        let context: RunContext
        let parsed: ParsedArguments
        let operands: [String]
        let command: [[UInt8]]
        /// The value of `--blocked-status`, which replaces Proviso's exit code if the gate blocks the command.
        let blockedStatus: Int32?
    }

    let name: String
    var synopsis: String = ""
    /// A one-line description, or `nil` for a hidden subcommand.
    var summary: String?
    /// The text that follows the options in `--help`.
    var details: String = ""
    var options: [CommandOption] = []
    var operandKind: OperandKind = .none
    var operandCount: ClosedRange<Int> = 0...0
    /// Whether a user other than root may pass `--system`, in which case the subcommand calls the system service.
    var usesSystemService: Bool = false
    /// Whether the subcommand evaluates a gate itself, so that `--blocked-status` applies to its exit code. `task add`
    /// only stores that option.
    var evaluatesGate: Bool = false
    /// The exit code after an error, unless `--blocked-status` replaces it.
    var errorExitCode: ExitCode = .error
    /// Called when parsing or `action` throws, with the error, the parsed arguments and the exit code.
    var onFailure: @Sendable (any Error, ParsedArguments, Int32) -> Void = { _, _, _ in }
    let action: @Sendable (Arguments) async throws -> ExitStatus

    /// The subcommands that appear in `--help`, the manual page and shell completions.
    static var documented: [Subcommand] { Program.subcommands.filter { $0.summary != nil } }

    /// Creates the subcommand `task VERB NAME`.
    static func makeTaskCommand(
        _ verb: String, _ summary: String,
        action: @escaping @Sendable (TaskName, RunContext) async throws -> ExitStatus
    ) -> Subcommand {
        Subcommand(
            name: "task \(verb)", synopsis: "NAME", summary: summary, options: [.system],
            operandKind: .taskName, operandCount: 1...1
        ) { try await action(TaskName($0.operands[0]), $0.context) }
    }

    var usage: String { "proviso \(name) \(synopsis)".trimmed }

    /// Parses `invocation` and calls `action`. An error is printed to stderr and converted to an exit status.
    func run(_ invocation: Invocation) async -> ExitStatus {
        let parsed = ParsedArguments(
            Array(invocation.arguments.dropFirst(name.split(separator: " ").count)),
            options: options + [.help])
        var blockedStatus: Int32?
        do {
            if evaluatesGate { blockedStatus = try parsed.blockedStatus }
            // If `--` was omitted, a `-h` that belongs to the command must not print the help and exit with 0.
            if parsed.contains(.help), parsed.firstError == nil,
                parsed.operands.count <= operandCount.upperBound
            {
                try Console.print(help)
                return .exited(0)
            }
            if let usageError = invocation.encodingError ?? parsed.firstError { throw usageError }
            let isSystemScope = parsed.contains(.system) && (geteuid() == 0 || !usesSystemService)
            if isSystemScope { try SystemScope.sanitizeProcess() }
            let arguments = try Arguments(
                context: isSystemScope ? .makeSystem() : .user, parsed: parsed,
                operands: validateOperands(parsed.operands, command: invocation.command),
                command: invocation.command ?? [], blockedStatus: blockedStatus)
            return try await action(arguments)
        } catch {
            Console.printError(error)
            let status = blockedStatus ?? errorExitCode.rawValue
            onFailure(error, parsed, status)
            return .exited(status)
        }
    }

    /// Validates `operands` and `command`, and returns all operands. Unless the subcommand takes a command, they include
    /// the arguments after `--`.
    private func validateOperands(_ operands: [String], command: [[UInt8]]?) throws(RequestError) -> [String]
    {
        var operands = operands
        if case .command = operandKind {
            if let extraOperand = operands.dropFirst(operandCount.upperBound).first {
                throw RequestError(
                    "\(extraOperand.quoted) belongs to no option; put -- before the command, and quote arguments that contain spaces"
                )
            }
            guard command?.isEmpty == false else {
                throw RequestError(.missingValue, "there is no command to run; put it after --")
            }
        } else {
            operands += (command ?? []).map { String(decoding: $0, as: UTF8.self) }
        }
        guard operandCount.contains(operands.count) else {
            let message = operands.dropFirst(operandCount.upperBound).first.map {
                "\($0.quoted) is an unexpected operand"
            }
            throw RequestError("\(message ?? "missing operand"); usage: \(usage)")
        }
        return operands
    }
}

extension CommandOption {
    static let json: CommandOption = .init("json", .none, "print JSON")
    static let system: CommandOption = .init(
        "system", .none, "use the system's tasks, runs and plugins instead of your own")
}
