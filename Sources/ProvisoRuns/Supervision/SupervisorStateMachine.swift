import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem

/// The pure state machine of process supervision. It maps each event to a list of effects and makes no system calls.
package struct SupervisorStateMachine: Sendable {
    /// The set of workload processes that a signal addresses. Each case includes the previous ones.
    package enum SignalTarget: Comparable, Sendable {
        case noProcess
        case command
        /// The command's process group.
        case processGroup
        case processTree
    }

    /// A signal that Proviso received, as classified by ``SignalClassifier``.
    package struct Signal: Hashable, Sendable {
        package let number: Int32
        /// The processes that would have received it if the command had been started without Proviso.
        package let target: SignalTarget
        /// Whether `target` also received it directly, so that it must not be forwarded.
        package let wasDelivered: Bool
        /// The command's disposition for this signal.
        package let disposition: SignalState.Disposition

        package init(
            _ number: Int32, target: SignalTarget = .command, wasDelivered: Bool = false,
            disposition: SignalState.Disposition = .defaultAction
        ) {
            self.number = number
            self.target = target
            self.wasDelivered = wasDelivered
            self.disposition = disposition
        }
    }

    /// An input of the state machine.
    package enum Event: Hashable, Sendable {
        case control(ControlEvent)
        case signal(Signal)
        /// The command has stopped. `isSuspension` is true if job control caused the stop.
        case commandStopped(isSuspension: Bool)
        /// A process of the workload received SIGCONT.
        case processContinued
        /// All processes of the workload are frozen.
        case frozen
        /// The command has exited. `hadTerminal` is true if its group was in the foreground, so that Ctrl-C did not
        /// signal Proviso.
        case commandEnded(ExitStatus, hadTerminal: Bool)
        /// All background jobs have exited, and only daemons remain.
        case backgroundJobsExited
        case allProcessesExited
        case gracePeriodExpired
        /// The workload has reached the given time limit.
        case timeLimitExpired(Duration)
    }

    /// An action for ``ProcessSupervisor`` to perform.
    package enum Effect: Hashable, Sendable {
        case forward(Int32, to: SignalTarget)
        /// Freezes the process tree, then sends ``Event/frozen``.
        case freeze(report: GateReport)
        case thaw
        /// Sends SIGTERM to all processes outside `excluding`, thaws the tree, and schedules
        /// ``Event/gracePeriodExpired``.
        case terminate(excluding: SignalTarget)
        case kill
        /// Monitors the background jobs, then sends ``Event/backgroundJobsExited``.
        case monitorJobs
        /// Stops Proviso for job control until SIGCONT, optionally freezing the tree before and resuming it afterwards.
        case suspend(freezing: Bool, thenResuming: Bool)
        case emit(RunEvent)
        /// Ends supervision and leaves any remaining processes running. The locks are released afterwards.
        case finish(RunOutcome)
    }

    private enum Phase {
        case running
        /// `reported` is the report of the last `paused` event, which suppresses a duplicate.
        case paused(GateReport, reported: GateReport?)
        /// If the outcome is `nil`, the command's exit status determines it.
        case stopping(RunOutcome?)
        case finished
    }

    /// The signals that users and service managers send to request termination.
    package static let terminationSignals: [Int32] = [
        SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
    ]
    package static let suspendSignals: [Int32] = [SIGTSTP, SIGTTIN, SIGTTOU]

    /// The action to take on a lost condition, or `nil` if no condition is monitored.
    private let onLoss: RunPlan.LossPolicy?
    private let waitsForJobs: Bool
    /// Returns whether daemons may outlive a command that ends with the given status.
    private let allowsDaemons: @Sendable (ExitStatus) -> Bool
    private var phase: Phase = .running
    private var status: ExitStatus?
    private var forwardedSignals: Set<Int32> = []
    /// The processes that have received SIGTERM. Many programs treat a second one as a request to abort immediately.
    private var sigtermRecipients: SignalTarget = .noProcess
    private var isCommandStopped: Bool = false
    private var isSuspendRequested: Bool = false

    package init(
        onLoss: RunPlan.LossPolicy?, waitsForJobs: Bool = false,
        allowsDaemons: @escaping @Sendable (ExitStatus) -> Bool = { _ in true }
    ) {
        self.allowsDaemons = allowsDaemons
        self.onLoss = onLoss
        self.waitsForJobs = waitsForJobs || onLoss != nil
    }

    package mutating func handle(_ event: Event) -> [Effect] {
        if case .finished = phase { return [] }
        switch event {
        case .control(.lost(let report)): return onLoss == .pause ? pause(report) : stop(as: .stopped(report))
        case .control(.pause(let report)): return pause(report)
        case .control(.regained): return resume()
        case .control(.stop(let outcome)): return stop(as: outcome)
        case .signal(let signal): return handleSignal(signal)
        case .commandStopped(let isSuspension): return handleStop(isSuspension: isSuspension)
        case .processContinued: return handleContinue()
        case .frozen: return reportPause()
        case .commandEnded(let status, let hadTerminal): return handleExit(status, hadTerminal: hadTerminal)
        case .backgroundJobsExited: return handleJobsExit()
        case .allProcessesExited: return finish()
        case .timeLimitExpired(let limit): return stop(as: .timedOut(limit))
        case .gracePeriodExpired: return isStopping ? [.kill] : []
        }
    }

    private var isStopping: Bool { if case .stopping = phase { true } else { false } }
    private var isPaused: Bool { if case .paused = phase { true } else { false } }

    private mutating func pause(_ report: GateReport) -> [Effect] {
        switch phase {
        case .running: phase = .paused(report, reported: nil)
        case .paused(_, let reported): phase = .paused(report, reported: reported)
        case .stopping, .finished: return []
        }
        // Forget any SIGTSTP that the command ignored earlier, so that this stop is not attributed to job control.
        isSuspendRequested = false
        return [.freeze(report: report)]
    }

    private mutating func reportPause() -> [Effect] {
        guard case .paused(let report, let reported) = phase, report != reported else { return [] }
        phase = .paused(report, reported: report)
        return [.emit(.paused(report))]
    }

    private mutating func resume() -> [Effect] {
        guard isPaused else { return [] }
        phase = .running
        isCommandStopped = false
        return [.thaw, .emit(.resumed)]
    }

    private mutating func handleContinue() -> [Effect] {
        isCommandStopped = false
        guard case .paused(let report, _) = phase else { return [] }
        return [.freeze(report: report)]
    }

    private mutating func stop(as outcome: RunOutcome?) -> [Effect] {
        if case .stopping(let previous) = phase {
            phase = .stopping(previous ?? outcome)
            return []
        }
        phase = .stopping(outcome)
        defer { sigtermRecipients = .processTree }
        return [.terminate(excluding: sigtermRecipients), .emit(.stopping(outcome?.report))]
    }

    private mutating func handleSignal(_ signal: Signal) -> [Effect] {
        let number = signal.number
        let isTermination = Self.terminationSignals.contains(number)
        if number == SIGCONT {
            isSuspendRequested = false
            if isPaused { return handleContinue() }
        }
        if Self.suspendSignals.contains(number) {
            guard !isStopping else { return [] }
            // The command is stopped or has exited, so it cannot ignore the signal.
            if isPaused || isCommandStopped || status != nil { return suspend() }
            isSuspendRequested = true
        }
        // While the command runs, a signal that was not delivered is forwarded below.
        if number == SIGTERM, signal.wasDelivered || status == nil {
            sigtermRecipients = max(sigtermRecipients, signal.target)
        }
        guard status == nil else {
            return isTermination && signal.disposition != .ignored
                ? stop(as: .commandEnded(.killed(signal: number))) : []
        }
        if isTermination { forwardedSignals.insert(number) }
        let forwarding: [Effect] = signal.wasDelivered ? [] : [.forward(number, to: signal.target)]
        return forwarding + (isPaused && terminatesWhilePaused(signal) ? stop(as: nil) : [])
    }

    /// Returns whether `signal` terminates a paused workload, which is thawed only so that it can exit. Any other
    /// signal remains pending until the workload resumes.
    private func terminatesWhilePaused(_ signal: Signal) -> Bool {
        switch signal.number {
        case SIGTERM: true
        case SIGINT, SIGQUIT: signal.disposition != .ignored
        default: Self.terminationSignals.contains(signal.number) && signal.disposition == .defaultAction
        }
    }

    /// Proviso suspends itself only after the command has stopped, so a command that ignores SIGTSTP remains monitored.
    private mutating func handleStop(isSuspension: Bool) -> [Effect] {
        guard case .running = phase else { return [] }
        isCommandStopped = true
        return isSuspension || isSuspendRequested ? suspend() : []
    }

    /// Suspends Proviso. A monitored workload is frozen first, because it must not run while Proviso is stopped.
    private mutating func suspend() -> [Effect] {
        isSuspendRequested = false
        isCommandStopped = false
        return [.suspend(freezing: waitsForJobs && !isPaused, thenResuming: !isPaused)]
    }

    private mutating func handleExit(_ status: ExitStatus, hadTerminal: Bool) -> [Effect] {
        self.status = status
        guard !isStopping else { return [] }
        // A shell or a JVM that is terminated by signal N exits with code 128 + N.
        let deliveredSignals = forwardedSignals.union(hadTerminal ? [SIGHUP, SIGINT, SIGQUIT] : [])
        if deliveredSignals.contains(status.code - 128) { return stop(as: nil) }
        return waitsForJobs ? [.monitorJobs] : finish()
    }

    /// Leaves daemons running only if the conditions are satisfied and `allowsDaemons` returns true.
    private mutating func handleJobsExit() -> [Effect] {
        guard let status, !isStopping else { return [] }
        return !isPaused && allowsDaemons(status) ? finish() : stop(as: nil)
    }

    private mutating func finish() -> [Effect] {
        var outcome = status.map(RunOutcome.commandEnded) ?? .abandoned
        if case .stopping(let stopOutcome?) = phase { outcome = stopOutcome }
        phase = .finished
        return [.finish(outcome)]
    }
}
