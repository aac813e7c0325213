import Glibc
import Proviso

/// An operation that runs a program with this process's standard streams and environment.
///
/// Cancellation terminates the program and all of its descendants: the stop signal, a grace period, then SIGKILL.
public struct CommandOperation: ConfigurableOperation {
    /// Conditions that must hold before the operation runs.
    public var conditions: [any OperationCondition] = []
    /// Observers of the operation.
    public var observers: [any OperationObserver] = []
    private var configuration: SpawnConfiguration
    private let signal: Int32
    private let grace: Duration

    /// Creates an operation that executes `arguments` without a shell.
    ///
    /// - Parameters:
    ///   - arguments: The program, which is looked up in `PATH`, and its arguments.
    ///   - environment: Variables that are added to this process's environment, or override it.
    ///   - signal: The signal that the processes receive on cancellation.
    ///   - grace: The time between `signal` and SIGKILL.
    public init(
        _ arguments: [String], environment: [String: String] = [:], stopSignal signal: Int32 = SIGTERM,
        grace: Duration = .defaultGrace
    ) {
        configuration = SpawnConfiguration(arguments)
        configuration.environment = environment
        configuration.descriptors = [nil, nil, nil]
        self.signal = signal
        self.grace = grace
    }

    /// Runs the program. Throws ``LaunchError`` if it cannot start and ``CommandError`` unless it exits with 0.
    public func execute(_ context: OperationContext) async throws {
        try Task.checkCancellation()
        let subreaper = try SubreaperProcess(configuration)
        let pid = subreaper.commandPID
        let startTime = ProcessStatus(pid: pid)?.startTime
        let status = try? await subreaper.waitForCommand()
        if status == nil {
            // If the subreaper has been killed, the command is no longer among its children.
            let scope = subreaper.scope {
                let isAlive = ProcessStatus(pid: pid).map { $0.startTime == startTime } ?? false
                return subreaper.children + (isAlive ? [pid] : [])
            }
            await scope.terminate(signal: signal, grace: grace, clock: context.clock)
        }
        await subreaper.terminate()
        try Task.checkCancellation()
        if status != .exited(0) { throw CommandError(status: status ?? .killed(signal: SIGKILL)) }
    }
}

extension SubreaperProcess {
    /// Returns the command's exit status, or `nil` if the subreaper is killed first.
    fileprivate func waitForCommand() async throws -> ExitStatus? {
        while let event = try await nextEvent() {
            if case .commandExited(let status) = event { return status }
        }
        return nil
    }
}

/// A command exited with a nonzero status or was killed by a signal.
public struct CommandError: Error, Hashable, CustomStringConvertible {
    /// The command's exit status.
    public let status: ExitStatus

    /// A message with the exit status.
    public var description: String { "the command \(status)" }
}

extension Duration {
    /// The default time between the stop signal and SIGKILL: 10 seconds.
    public static let defaultGrace: Duration = .seconds(10)
}
