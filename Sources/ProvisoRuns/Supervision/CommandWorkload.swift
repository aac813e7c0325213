import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem

/// The workload that executes a plan's command, as a supervised child process or directly with `exec`.
package final class CommandWorkload: Workload {
    /// Receives a copy of the captured output on a copy thread, which it may block.
    package typealias OutputHandler = @Sendable (ArraySlice<UInt8>) -> Void

    /// The hidden subcommand that calls ``SubreaperProcess/runCleanup(arguments:)``.
    package static let subreaperSubcommand: String = "keep"
    /// The maximum time for which a stalled reader of the output can delay the release of the locks.
    private static let readerTimeout: Duration = .seconds(2)

    private let router: SignalRouter
    private let livenessFiles: [FileDescriptor]
    private let outputHandler: OutputHandler?
    private let beforeExec: @Sendable () -> Void
    private let tees: Locked<[OutputTee]> = Locked([])

    /// Creates the workload.
    ///
    /// - Parameters:
    ///   - router: The signal router of this process.
    ///   - livenessFiles: The descriptors that keep the run's record active if Proviso is killed before the command
    ///     exits.
    ///   - outputHandler: Receives a copy of the output, if `--keep-output` is set.
    ///   - beforeExec: Called before `exec` replaces this process, to flush pending output.
    package init(
        router: SignalRouter, livenessFiles: [FileDescriptor] = [], outputHandler: OutputHandler? = nil,
        beforeExec: @escaping @Sendable () -> Void
    ) {
        self.router = router
        self.livenessFiles = livenessFiles
        self.outputHandler = outputHandler
        self.beforeExec = beforeExec
    }

    package func perform(_ attempt: AttemptContext) async throws -> RunOutcome {
        if let signal = router.terminationSignal.current { return .signaled(signal) }
        let plan = attempt.plan
        // With no locks, monitoring, record or children to reap, the command can replace this process.
        if attempt.locks.isEmpty, !plan.needsSupervision, ChildProcess.unreapedPIDs.isEmpty {
            beforeExec()
            try SpawnConfiguration(plan.command).replaceProcess()
        }
        try router.handleTerminalSignals()
        let (supervisor, tee) = try start(attempt)
        let (outcome, signal) = await router.supervise(supervisor)
        if let tee {
            try? await attempt.clock.limit(to: Self.readerTimeout, tee.finish)
            // A slow write to a file can still fail with `ENOSPC`, so wait for it.
            if !tee.isPiped, !tee.isFinished { _ = try? await router.runUntilTerminated(tee.finish) }
            attempt.emit(.outputCaptured(tee.tail))
        }
        guard case .commandEnded(let status) = outcome else { return outcome }
        let wasTerminatedWithUnit = await supervisor.hasUnhandledTermination && router.isUnitStopping
        // A command that handles SIGTERM or SIGHUP may exit with 0 although it is incomplete, which is not a success.
        if let signal = wasTerminatedWithUnit ? SIGTERM : signal, signal == SIGTERM || signal == SIGHUP,
            plan.isTask || plan.isSuccess(status)
        {
            return .interrupted(
                cause: "it was sent signal \(signal) (\(String(cString: strsignal(signal))))",
                status: plan.isTask && plan.isSuccess(status) ? .killed(signal: signal) : status)
        }
        // The command writes to the tee's pipe, so it may never see a write error such as `ENOSPC`.
        guard let error = tee?.writeError, plan.isSuccess(status) || status.code == 128 + SIGPIPE else {
            return outcome
        }
        return .outputFailed(error)
    }

    /// Waits until a slow reader has consumed all output, or until a termination signal arrives.
    package func flushOutput() async {
        let pendingTees = tees.withLock { exchange(&$0, with: []) }
        guard !pendingTees.isEmpty else { return }
        _ = try? await router.runUntilTerminated { for tee in pendingTees { try await tee.finish() } }
    }

    /// Starts the command. The write ends of the tee's pipes are closed on return, so that only the command has them.
    private func start(_ attempt: AttemptContext) throws -> (ProcessSupervisor, OutputTee?) {
        var configuration = SpawnConfiguration(attempt.plan.command, in: attempt.runContext.workingDirectory)
        if let environment = attempt.runContext.environment {
            configuration.environment = environment
            configuration.excludedVariablePrefixes = [""]
        }
        let tee =
            attempt.plan.keepsOutput ? try OutputTee(on: &configuration, outputHandler: outputHandler) : nil
        if let tee { tees.withLock { $0.append(tee) } }
        return (try ProcessSupervisor(attempt, launching: configuration, livenessFiles: livenessFiles), tee)
    }
}
