@_spi(Providers) import Proviso
import ProvisoDBus
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

extension ParsedArguments {
    private static let maxArgumentCount: Int = 256
    private static let maxByteCount: Int = 64 * 1024

    /// Parses the `gate` argument of `Check` or `Acquire`. Throws `LimitsExceeded` if the array is too large.
    init(call: DBusMessage) throws {
        let arguments: [String] = try call.arguments.decode(at: 0)
        guard arguments.count <= Self.maxArgumentCount,
            arguments.reduce(0, { $0 + $1.utf8.count }) <= Self.maxByteCount
        else {
            throw DBusError(
                .limitsExceeded, "a gate can have at most \(Self.maxArgumentCount) arguments and 64 KiB")
        }
        self.init(arguments, options: CommandOption.lease)
    }
}

extension RunPlan {
    /// Creates a plan from a client's `arguments`. Throws if the gate would run a command, set a subject other than the
    /// client, or resolve a relative path against the service's working directory.
    init(clientArguments arguments: ParsedArguments, registry: ProviderRegistry) throws {
        try self.init(arguments)
        if let operand = arguments.operands.first {
            throw RequestError(
                "\(operand.quoted) belongs to no option; pass only gate options, one argument per string")
        }
        for request in gate.requests {
            let provider = registry.descriptionWithoutLoading(of: request.name)
            if provider.traits.contains(.runsProgram) {
                throw DBusError(
                    .notAllowed,
                    "the service runs no command for a caller; run it yourself, or install a plugin")
            }
            if let option = provider.subjectOptions.first(where: request.options.keys.contains) {
                throw DBusError(
                    .notAllowed, "the subject is always the caller; remove the option \(option.quoted)")
            }
            if provider.traits.contains(.takesPath), !request.argument.isAbsolutePath,
                !request.argument.hasPrefix("~/")
            {
                throw RequestError(
                    .unavailable,
                    "the service does not know your working directory; give \(request.name.quoted) an absolute path"
                )
            }
        }
    }

    /// An upper bound on the file descriptors that this plan needs: subprocess pipes for each condition, and the files
    /// of each lock.
    var maxDescriptorCount: Int { 2 + 8 * gate.requests.count + gate.locks.values.reduce(0) { $0 + 4 + $1 } }
}
