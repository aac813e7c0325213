import ProvisoExecution
import ProvisoSystem

extension Subcommand.Arguments {
    /// The repository of runs for `status`, `log` and `cancel`, as selected by `--system` and the first operand.
    var runRepository: any RunRepository {
        get async throws {
            try await selectBackend(includingRuns: true).makeRunRepository(console: ProgressPrinter())
        }
    }

    /// Returns the backend that `--system` and the first operand select. If `includingRuns` is true, a named run of the
    /// user takes precedence over a system task of that name, as a task of the user always does.
    func selectBackend(includingRuns: Bool = false) async throws -> StorageBackend {
        let isSystem = parsed.contains(.system)
        return try await StorageBackend(
            for: operands.first, in: context, isSystem: isSystem, includingRuns: includingRuns)
    }

    /// Prints `value` as JSON if `--json` was given, and otherwise `lines`. Returns exit status 0.
    @discardableResult
    func print(_ value: some Encodable, orText lines: @autoclosure () -> [String]) throws -> ExitStatus {
        try parsed.contains(.json) ? Console.printJSON(value) : Console.print(lines().joined(separator: "\n"))
        return .exited(0)
    }
}
