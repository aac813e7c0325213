import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem

/// Determines the target of each signal that Proviso receives (process, process group or process tree) and whether the
/// command received it too, so that it is delivered exactly once.
final class SignalClassifier: Sendable {
    private struct State {
        var probe: SignalProbeProcess?
        /// The signals that a probe process received and that have not yet been matched to one of Proviso's.
        var probedSignals: Set<Int32> = []
    }

    /// How long to wait for systemd, which signals a unit's main process first, to signal the remaining processes.
    private static let systemdSignalTimeout: Duration = .seconds(1)
    /// The delay before forking the probe. The fork would add a fifth to the cost of a command that exits immediately.
    private static let probeSpawnDelay: Duration = .milliseconds(3)

    private let commandPID: pid_t
    private let subreaperPID: pid_t
    private let state: Locked<State> = Locked(State())
    private let queue = AsyncStream.makeStream(of: Signals.SignalInfo.self)

    init(commandPID: pid_t, subreaperPID: pid_t) {
        self.commandPID = commandPID
        self.subreaperPID = subreaperPID
    }

    func enqueue(_ info: Signals.SignalInfo) { queue.continuation.yield(info) }

    /// Classifies each queued signal and passes it to `handler`, in order, until the task is cancelled.
    func classifySignals(
        isolation: isolated (any Actor)? = #isolation, handler: (SupervisorStateMachine.Signal) -> Void
    ) async {
        guard (try? await OperationClock.system.sleep(for: Self.probeSpawnDelay)) != nil, !Task.isCancelled
        else { return }
        state.withLock { $0.probe = try? SignalProbeProcess() }
        for await info in queue.stream {
            // Read the command's signal disposition first, because the command may be about to exit.
            let signalState = SignalState(of: commandPID)
            let disposition =
                signalState.isReadable
                ? signalState.disposition(of: info.signal)
                : Signals.isIgnored(info.signal) ? .ignored : .defaultAction
            let target = await classifyTarget(of: info)
            let wasDelivered =
                target == .processTree || (target == .processGroup && getpgid(commandPID) != commandPID)
            handler(.init(info.signal, target: target, wasDelivered: wasDelivered, disposition: disposition))
        }
    }

    /// Returns whether the probe process received `signal` and it has not been classified yet.
    func isPending(_ signal: Int32) -> Bool {
        state.withLock {
            $0.probedSignals.contains(signal) || $0.probe?.pendingSignals.contains(signal) == true
        }
    }

    /// Terminates the probe process, and runs `operation` before waiting for its exit so that the two waits overlap.
    func terminateProbe(during operation: () async -> Void) async {
        let probe = state.withLock { $0.probe.take() }
        probe?.terminate()
        await operation()
        await probe?.waitForExit()
    }

    private func classifyTarget(of info: Signals.SignalInfo) async -> SupervisorStateMachine.SignalTarget {
        let signal = info.signal
        // A duplicate SIGCONT is harmless, and a stop signal would clear it from the probe's pending set.
        guard signal != SIGCONT else { return getpgid(commandPID) == commandPID ? .processGroup : .command }
        let sender = info.isFromKernel ? nil : ProcessStatus(pid: info.senderPID)?.name
        // A /proc that is mounted with `hidepid` hides PID 1.
        if sender == "systemd" || (sender == nil && info.senderPID == 1) {
            let deadline = OperationClock.system.time(after: Self.systemdSignalTimeout)
            while !consumeProbedSignal(signal) {
                guard OperationClock.system.now < deadline,
                    (try? await OperationClock.system.sleep(for: .milliseconds(5))) != nil
                else { return .command }
            }
            return .processTree
        }
        if consumeProbedSignal(signal) {
            // The subreaper is in another process group. It receives the signal only from an enclosing run that stops
            // its workload, or from a sender that selects processes by executable, as `pidof` does.
            guard SignalState(of: subreaperPID).pending.contains(signal) else { return .processGroup }
            return sender == Subject.current.programName ? .processTree : .command
        }
        // On a terminal hangup, the kernel sends SIGHUP only to the session leader.
        return info.isFromKernel && (signal != SIGHUP || getsid(0) != getpid()) ? .processGroup : .command
    }

    /// Returns whether the probe process received `signal`, and consumes that occurrence. The probe blocks all signals,
    /// so its pending set (`ShdPnd`) never clears; it is respawned after each non-empty read.
    private func consumeProbedSignal(_ signal: Int32) -> Bool {
        state.withLock { state in
            if let probe = state.probe, case let pending = probe.pendingSignals, !pending.isEmpty {
                state.probedSignals.formUnion(pending)
                state.probe = try? SignalProbeProcess()
                probe.terminate()
            }
            return state.probedSignals.remove(signal) != nil
        }
    }
}
