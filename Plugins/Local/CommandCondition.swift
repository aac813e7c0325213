import Proviso
@_spi(Providers) import ProvisoSystem

/// Holds when a shell command exits with status 0. It is polled.
///
/// Exit status 75 (`EX_TEMPFAIL`) is unmet, and so is 1 unless the command wrote to stderr. Any other result is
/// unknown.
public struct CommandCondition: OperationCondition, Hashable {
    /// How often a waiting operation runs the command again.
    public let pollInterval: Duration
    private let script: String
    private let timeLimit: Duration
    private let subprocess: Subprocess

    /// Requires `script`, which `/bin/sh` runs without standard input, to succeed within `timeLimit`.
    public init(_ script: String, timeLimit: Duration = .seconds(30), pollInterval: Duration = .seconds(5)) {
        self.init(ConditionRequest("command:" + script), timeLimit: timeLimit, pollInterval: pollInterval)
    }

    /// Runs the argument of `request` with that request's working directory and environment.
    init(_ request: ConditionRequest, timeLimit: Duration, pollInterval: Duration) {
        var subprocess = Subprocess(["/bin/sh", "-c", "--", request.argument], for: request)
        subprocess.hasSideEffects = true
        self.subprocess = subprocess
        script = request.argument
        self.timeLimit = timeLimit
        self.pollInterval = pollInterval
    }

    /// "command:" and the script.
    public var name: String { "command:\(script)" }

    /// Runs the command. The first line that it prints is the reason.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let result = try await subprocess.run(timeout: timeLimit, clock: context.clock)
        guard result.status == .exited(0) || result.isUnmet else {
            return .unknown("it \(result.failureDescription)")
        }
        return Verdict(holds: result.status == .exited(0), reason: result.message ?? "it \(result.status)")
    }
}
