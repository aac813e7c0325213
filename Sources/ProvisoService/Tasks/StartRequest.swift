import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
import ProvisoDBus
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTaskProtocol
import ProvisoTasks

/// One `Start` call, from polkit authorization to the end of the run.
final class StartRequest: Sendable {
    /// The request's current state, with the handle that cancels it.
    private enum State {
        case new
        case authorizing(Task<Void, any Error>)
        case running(RunControlChannel)
        case cancelled
    }

    let task: SavedTask
    let caller: TaskAuthorizer
    private let connection: DBusConnection
    private let context: RunContext
    private let state: Locked<State> = Locked(.new)
    private let completion: Promise<Void> = Promise()

    init(_ task: SavedTask, for caller: TaskAuthorizer, on connection: DBusConnection, in context: RunContext)
    {
        self.task = task
        self.caller = caller
        self.connection = connection
        self.context = context
    }

    /// Authorizes the caller, starts the run and returns its result. Cancelling the calling task cancels the request,
    /// but a command that has already started continues.
    func run() async throws -> RunResult {
        defer { completion.fulfill(()) }
        let plan = try task.makePlan()
        if let outcome = try task.name.alreadyRunningOutcome(in: context) { return RunResult(outcome) }
        let authorization = Task {
            try await caller.requireAuthorization(to: .start, task) { try await checkPublicState(of: plan) }
        }
        if !transition(to: .authorizing(authorization)) { authorization.cancel() }
        let result = await withTaskCancellationHandler {
            await authorization.result
        } onCancel: {
            authorization.cancel()
        }
        try Task.checkCancellation()
        if case .cancelled = state.current { return RunResult(.cancelled) }
        do { try result.get() } catch let denial as StartDeniedError {
            return RunResult(.blocked(GateReport(denial.verdict)), blockedStatus: plan.blockedStatus)
        }
        // An unstructured task shields this from cancellation: once systemd may have started the unit, the caller must
        // not receive `Stopping`, which means that the call had no effect.
        guard let channel = try await Task(operation: startUnit).value else { return RunResult(.cancelled) }
        return await waitForResult(channel)
    }

    /// Cancels the authorization or the run, and waits for ``run()`` to return.
    func cancel() async throws {
        switch state.withLock({ exchange(&$0, with: .cancelled) }) {
        case .authorizing(let authorization): authorization.cancel()
        case .running(let channel): channel.send(.cancel)
        case .new, .cancelled: break
        }
        try await completion.valueUnlessCancelled
    }

    /// Sets the state to `next`. Returns `false`, and leaves the state unchanged, if the request has been cancelled.
    private func transition(to next: State) -> Bool {
        state.withLock { state in
            if case .cancelled = state { return false }
            state = next
            return true
        }
    }

    /// Evaluates the clauses of `plan` that have the `readsPublicState` trait before authentication, so that the user
    /// is not prompted for a run that would be blocked. No other condition runs for an unauthorized caller.
    ///
    /// - Throws: ``StartDeniedError`` if those clauses are unmet and the gate does not wait.
    private func checkPublicState(of plan: RunPlan) async throws {
        let gate = plan.gate.filterClauses { clause in
            clause.terms.allSatisfy {
                let provider = context.registry.descriptionWithoutLoading(of: $0.request.name)
                return provider.traits.contains(.readsPublicState)
            }
        }
        guard gate.wait == .never, !gate.clauses.isEmpty,
            // If the task sets `TZ`, the service would evaluate `time:` in the wrong time zone.
            (try? await withoutBlocking { [task, context] in
                try TaskEnvironment(of: task, in: context).value(of: "TZ") != nil
            }) == false,
            let report = try? await gate.check(
                in: context, on: AsyncOperationQueue(clock: .system), for: .caller),
            report.verdict.kind == .unmet
        else { return }
        throw StartDeniedError(verdict: report.verdict)
    }

    /// Starts the task's transient unit with the control channel as its stdin, and sends the `Output` signal if the
    /// caller may read the output. Returns `nil` if the request has been cancelled.
    @Sendable private func startUnit() async throws -> RunControlChannel? {
        let (serviceEnd, runEnd) = try FileDescriptor.makeSocketPair()
        let channel = RunControlChannel(serviceEnd)
        let canReadOutput = caller.canReadOutput(of: task)
        let initiator = RunRecord.Initiator(uid: caller.uid, seesOutput: canReadOutput)
        channel.send(.start(file: Data(task.file.bytes), initiator))
        guard transition(to: .running(channel)) else { return nil }
        let pipe = canReadOutput ? try FileDescriptor.pipe() : nil
        if let pipe {
            try? connection.send(
                TaskInterface.makeOutputSignal(pipe.reader, of: task.name, to: caller.busName))
        }
        let output = try pipe?.writer ?? FileDescriptor(opening: "/dev/null", flags: O_WRONLY)
        try await TaskUnits(of: task.name, in: context).startOnRequest(
            input: runEnd, output: output, grace: task.makePlan().gracePeriod)
        return channel
    }

    /// Forwards progress messages from `channel` to the caller until the result arrives. Returns an `interrupted`
    /// result if the channel closes or the calling task is cancelled first.
    private func waitForResult(_ channel: RunControlChannel) async -> RunResult {
        defer { channel.close() }
        while let message = try? await channel.receive() {
            if case .result(let result) = message { return result }
            if case .progress(let progress) = message {
                try? connection.send(
                    TaskInterface.makeProgressSignal(progress, of: task.name, to: caller.busName))
            }
        }
        let cause =
            Task.isCancelled
            ? "the system service has stopped; a command that has started continues"
            : "the run's process has terminated"
        return RunResult(
            state: .interrupted, status: ExitCode.error.rawValue,
            message: "\(cause), and 'proviso log --system \(task.name)' shows its result")
    }
}
