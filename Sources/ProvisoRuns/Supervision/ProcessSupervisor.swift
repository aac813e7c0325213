import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem

/// Supervises one command: sends process, signal and control events to a ``SupervisorStateMachine``, and performs the
/// effects that it returns.
actor ProcessSupervisor {
    private let attempt: AttemptContext
    private let jobControl: TerminalJobControl?
    private let isGroupLeader: Bool
    private let tree: ProcessTree
    private let classifier: SignalClassifier
    private let completion: Promise<RunOutcome> = Promise()
    private var stateMachine: SupervisorStateMachine
    /// The event loops and timers that are cancelled when the attempt finishes.
    private var backgroundTasks: [Task<Void, any Error>] = []
    private var freezeTask: Task<Void, any Error>?
    private var stopwatch: Stopwatch = Stopwatch()
    private var timeLimitTask: Task<Void, any Error>?
    private var jobMonitorTask: Task<Void, any Error>?
    /// The signals to send, one per stop, to a command that stops for terminal access after its shell has exited.
    private var escalationSignals: [Int32] = [SIGHUP, SIGTERM, SIGKILL]
    /// The failed action and the PIDs of the last warning, which suppress a duplicate.
    private var lastWarning: (action: String, pids: [pid_t])?
    /// The report of the lost condition while the workload is paused.
    private var pauseReport: GateReport?
    private var hasCommandEnded: Bool = false
    /// Whether the command's last stop was caused by SIGTTIN or SIGTTOU under job control.
    private var needsTerminal: Bool = false
    /// Whether the command's group was in the foreground when it exited, so that Ctrl-C did not signal Proviso.
    private(set) var hadTerminal: Bool = false
    /// Whether a SIGTERM was sent to Proviso's entire process group or unit, and has not been classified yet.
    private(set) var hasUnhandledTermination: Bool = false

    /// Starts the command. Its subreaper keeps `livenessFiles` open, together with the locks, if Proviso is killed.
    init(_ attempt: AttemptContext, launching command: SpawnConfiguration, livenessFiles: [FileDescriptor])
        throws
    {
        let isMonitored = attempt.plan.gate.isSustained
        stateMachine = SupervisorStateMachine(
            onLoss: isMonitored ? attempt.plan.onLoss : nil, waitsForJobs: attempt.plan.waitsForJobs,
            allowsDaemons: { [plan = attempt.plan] in !plan.isTask || plan.isSuccess($0) })
        var configuration = command
        var policy = SubreaperProcess.ParentDeathPolicy()
        let jobControl = TerminalJobControl(for: &configuration)
        // Proviso continues after such a command, so a `kill 0` in it must not signal Proviso. In a script on a
        // terminal, the command stays in the foreground process group so that it can read from that terminal.
        if attempt.plan.isTask || attempt.plan.gate.hasTriggers, Subject.current.status?.terminal == 0 {
            configuration.processGroupMode = .newGroup
        }
        isGroupLeader = configuration.processGroupMode == .newGroup
        policy.cleanupArguments = [SubreaperProcess.processName, CommandWorkload.subreaperSubcommand]
        // A shell's `kill -9 %1` must also kill the command, but does not reach its separate process group.
        policy.killsWorkload = isMonitored || attempt.plan.timeLimit != nil || jobControl != nil
        policy.retainedDescriptors = attempt.locks.flatMap(\.descriptors) + livenessFiles
        let tree: ProcessTree
        do { tree = try ProcessTree(configuration, policy: policy) } catch {
            jobControl?.restoreForeground()
            throw error
        }
        for lock in attempt.locks { lock.setOwner(pid: tree.subreaperPID) }
        self.attempt = attempt
        self.jobControl = jobControl
        self.tree = tree
        classifier = SignalClassifier(commandPID: tree.commandPID, subreaperPID: tree.subreaperPID)
    }

    /// Reaps orphans on SIGCHLD, and queues any other signal for classification.
    nonisolated func receive(_ info: Signals.SignalInfo) {
        if info.signal == SIGCHLD { tree.reapOrphans() } else { classifier.enqueue(info) }
    }

    /// Processes events until the state machine finishes, then terminates the subreaper and returns the outcome.
    func run() async -> RunOutcome {
        backgroundTasks = [
            Task { for await event in tree.events { handleChildEvent(event) } },
            Task { for await event in attempt.controlEvents { handleControlEvent(event) } },
            Task { await classifier.classifySignals { handleSignal($0) } },
        ]
        startTimeLimit()
        let outcome = await completion.value
        for task in backgroundTasks + [freezeTask, jobMonitorTask, timeLimitTask].compactMap(\.self) {
            task.cancel()
        }
        jobControl?.restoreForeground()
        hasUnhandledTermination = classifier.isPending(SIGTERM)
        await classifier.terminateProbe(during: tree.terminateSubreaper)
        return outcome
    }

    private func handleControlEvent(_ event: ControlEvent) {
        // If all processes have already exited, ignore the event so that the command's exit status is preserved.
        let isIgnorable = event != .regained && event != .stop(.cancelled)
        if isIgnorable, ProcessStatus(pid: tree.commandPID)?.hasExited != false, tree.scope.members.isEmpty {
            return
        }
        handle(.control(event))
    }

    private func handleSignal(_ signal: SupervisorStateMachine.Signal) {
        // The shell has brought Proviso to the foreground.
        if signal.number == SIGCONT, pauseReport == nil { foregroundCommand() }
        handle(.signal(signal))
    }

    private func handleChildEvent(_ event: SubreaperProcess.ChildEvent) {
        switch event {
        case .commandStopped(let signal): handleStop(by: signal)
        case .commandExited(let status):
            hasCommandEnded = true
            hadTerminal = jobControl?.isCommandInForeground == true
            jobControl?.restoreForeground()
            handle(.commandEnded(status, hadTerminal: hadTerminal))
        case .continued: handle(.processContinued)
        case .allExited: handle(.allProcessesExited)
        }
    }

    private func handleStop(by signal: Int32) {
        needsTerminal = jobControl != nil && [SIGTTIN, SIGTTOU].contains(signal)
        if let jobControl, needsTerminal {
            guard pauseReport == nil, !hasCommandEnded else { return }
            // `fg` sends no SIGCONT to a running job, so the command becomes the foreground group only now.
            if jobControl.isCommandInForeground || jobControl.setForeground(tree.commandPID) {
                return tree.signalCommand(SIGCONT, includingGroup: true)
            }
        } else if ProcessStatus(pid: tree.commandPID)?.isStopped == false {
            return
        }
        handle(.commandStopped(isSuspension: signal != SIGSTOP || jobControl?.isCommandInForeground == true))
    }

    private func handle(_ event: SupervisorStateMachine.Event) {
        for effect in stateMachine.handle(event) { perform(effect) }
    }

    private func perform(_ effect: SupervisorStateMachine.Effect) {
        switch effect {
        case .forward(let signal, let target): tree.signalCommand(signal, includingGroup: target != .command)
        case .freeze(let report): freeze(report: report)
        case .thaw: thaw()
        case .terminate(let alreadySignaled): terminate(excluding: alreadySignaled)
        case .kill: emitWarning(for: tree.scope.kill(), action: "stop")
        case .monitorJobs: monitorJobs()
        case .suspend(let shouldFreeze, let shouldResume):
            suspend(freezing: shouldFreeze, thenResuming: shouldResume)
        case .emit(let event): attempt.emit(event)
        case .finish(let outcome): completion.fulfill(outcome)
        }
    }

    /// Freezes the process tree and the time limit, and sends `frozen` once no process is running.
    private func freeze(report: GateReport) {
        pauseReport = report
        jobMonitorTask?.cancel()
        timeLimitTask?.cancel()
        stopwatch.stop()
        let deniedPIDs = tree.scope.freeze()
        jobControl?.restoreForeground()
        emitWarning(for: deniedPIDs, action: "pause")
        freezeTask?.cancel()
        freezeTask = Task {
            for pid in deniedPIDs { try await [pid].waitForFirstExit() }
            // The processes that could not be stopped may have forked before exiting, so freeze again.
            guard deniedPIDs.isEmpty else { return handle(.processContinued) }
            try await tree.scope.waitUntilFrozen()
            try Task.checkCancellation()
            handle(.frozen)
        }
    }

    private func thaw() {
        pauseReport = nil
        lastWarning = nil
        freezeTask?.cancel()
        foregroundCommand()
        tree.scope.thaw()
        if jobMonitorTask != nil { monitorJobs() }
        startTimeLimit()
    }

    /// Sends SIGTERM to the processes outside `alreadySignaled`, and starts the grace period timer.
    private func terminate(excluding alreadySignaled: SupervisorStateMachine.SignalTarget) {
        freezeTask?.cancel()
        timeLimitTask?.cancel()
        tree.enableKillOnParentDeath()
        foregroundCommand()
        let group = isGroupLeader ? tree.commandPID : getpgrp()
        let deniedPIDs = tree.scope.signal(SIGTERM) { [command = tree.commandPID] pid in
            let target: SupervisorStateMachine.SignalTarget =
                pid == command ? .command : getpgid(pid) == group ? .processGroup : .processTree
            return target > alreadySignaled
        }
        backgroundTasks.append(
            Task {
                emitWarning(for: deniedPIDs, action: "stop")
                try await attempt.clock.awake.sleep(for: attempt.plan.gracePeriod)
                handle(.gracePeriodExpired)
                // A process that Proviso may not signal can still fork one that it may, so repeat the SIGKILL.
                while true {
                    try await tree.scope.members.waitForFirstExit()
                    try await attempt.clock.sleep(for: .milliseconds(20))
                    handle(.gracePeriodExpired)
                }
            })
    }

    /// Stops Proviso for job control, and returns after SIGCONT. If `shouldFreeze` is true, the process tree is frozen
    /// first, and Proviso does not stop unless that succeeds.
    private func suspend(freezing shouldFreeze: Bool, thenResuming shouldResume: Bool) {
        if shouldFreeze, case let deniedPIDs = tree.scope.freeze(), !deniedPIDs.isEmpty {
            emitWarning(for: deniedPIDs, action: "suspend")
        } else {
            jobControl?.restoreForeground()
            stopwatch.stop()
            // The kernel discards SIGTSTP for an orphaned process group, which results when the shell has exited.
            if !Signals.suspendProcess(), needsTerminal, !escalationSignals.isEmpty {
                tree.signalCommand(escalationSignals.removeFirst(), includingGroup: true)
            }
        }
        guard shouldResume else { return }
        startTimeLimit()
        if shouldFreeze { thaw() } else { foregroundCommand() }
        tree.signalCommand(SIGCONT, includingGroup: true)
    }

    /// Makes the command's process group the terminal's foreground group, unless the command has exited.
    private func foregroundCommand() { if !hasCommandEnded { jobControl?.setForeground(tree.commandPID) } }

    /// Starts or resumes the `--time-limit` timer, which excludes pauses and system suspend.
    private func startTimeLimit() {
        guard let limit = attempt.plan.timeLimit else { return }
        stopwatch.start()
        timeLimitTask?.cancel()
        timeLimitTask = Task {
            try await attempt.clock.awake.sleep(for: limit - stopwatch.elapsed)
            try Task.checkCancellation()
            handle(.timeLimitExpired(limit))
        }
    }

    /// Starts or restarts the ``BackgroundJobMonitor``. A pause restarts the time that a process has to call `setsid`.
    private func monitorJobs() {
        jobMonitorTask?.cancel()
        jobMonitorTask = Task {
            guard pauseReport == nil else { return }
            try await BackgroundJobMonitor(scope: tree.scope, clock: attempt.clock).waitForExit {
                attempt.emit(.waitingForJobs(jobs: $0.formattedNames))
            }
            handle(.backgroundJobsExited)
        }
    }

    /// Emits `controlFailed` for the processes on which `action` failed, unless that repeats the last warning.
    private func emitWarning(for deniedPIDs: [pid_t], action: String) {
        guard !deniedPIDs.isEmpty, lastWarning.map({ $0 != (action, deniedPIDs) }) ?? true else { return }
        lastWarning = (action, deniedPIDs)
        let text = "cannot \(action) \(deniedPIDs.formattedNames), which runs as another user"
        attempt.emit(.controlFailed(text + (pauseReport.map { ", although \($0.verdict.reason)" } ?? "")))
    }
}
