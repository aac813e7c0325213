import FoundationEssentials
@_spi(Providers) import Proviso
import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

/// Writes the events and the outcome of a named run to its ``RunRecord``.
package final class RunRecordObserver: RunObserver {
    private struct State {
        /// The verdicts at the time that the workload started.
        var startReport: GateReport?
        /// The record's `detail` while the workload runs normally, which is restored after a pause.
        var detail: String?
        /// Whether the workload is running, with no pause, termination or control failure in effect.
        var isRunningNormally: Bool = false
        var firstError: (any Error)?
    }

    private let recorder: RunRecorder
    private let exitCode: @Sendable (RunOutcome) -> Int32?
    private let onError: @Sendable (any Error) -> Void
    private let writeQueue: SerialBlockingQueue = SerialBlockingQueue()
    private let state: Locked<State> = Locked(State())

    /// Writes the initial record, or returns `nil` if the run has no name.
    ///
    /// - Parameter onError: Called at the end of the run with the first write error. Such errors do not end the run.
    /// - Throws: The error from writing the initial record, unless `plan` is a task. A task runs regardless, because a
    ///   cleanup or backup must still run when the disk is full.
    package init?(
        _ plan: RunPlan, in context: RunContext, initiator: RunRecord.Initiator? = nil,
        onError: @escaping @Sendable (any Error) -> Void
    ) throws {
        guard let name = plan.gate.name else { return nil }
        recorder = RunRecorder(
            name, grace: plan.gracePeriod, initiator: initiator, in: try context.runStore())
        exitCode = { plan.command.isEmpty ? nil : $0.exitStatus(blockedStatus: plan.blockedStatus).code }
        self.onError = onError
        if plan.isTask { captureError(of: recorder.begin) } else { try recorder.begin() }
    }

    /// Records a run that `error` prevented from starting, if `arguments` contain a valid `--name`. The record may be
    /// the only trace of the error, because stderr may be discarded.
    package static func recordFailure(
        _ error: any Error, for arguments: ParsedArguments, in context: RunContext, status: Int32?
    ) {
        if let text = arguments[.name], !text.hasPrefix("--"), let name = try? ResourceName(text) {
            recordFailure(error, named: name, in: context, status: status)
        }
    }

    /// Records a run called `name` that `error` prevented from starting.
    package static func recordFailure(
        _ error: any Error, named name: ResourceName, in context: RunContext,
        initiator: RunRecord.Initiator? = nil, status: Int32?
    ) {
        let outcome = RunOutcome(error)
        try? RunRecorder(name, initiator: initiator, in: context.runStore()).finish(as: outcome.state) {
            $0.detail = outcome.detail
            $0.status = status
        }
    }

    /// The descriptors that hold the liveness lock. The run stays active while any process has them open.
    package var livenessFiles: [FileDescriptor] { recorder.livenessFiles }

    /// The `sigqueue` value of a ``Signals/cancellation`` signal that cancels this run.
    package var serial: Int32 { recorder.serial }

    package func handle(_ event: RunEvent) {
        // After the workload has started, write asynchronously, so that a hung file system cannot block supervision.
        guard state.current.startReport == nil else { return writeQueue.enqueue { self.write(event) } }
        write(event)
    }

    package func finish(_ outcome: RunOutcome) async {
        // An unstructured task completes the record even if the calling task is cancelled.
        try? await Task {
            try await writeQueue.drain()
            writeQueue.enqueue { self.writeOutcome(outcome) }
            try await writeQueue.drain()
        }.value
        state.current.firstError.map(onError)
    }

    private func writeOutcome(_ outcome: RunOutcome) {
        let isRedundant = outcome.report?.verdict.isRedundant ?? false
        captureError {
            try recorder.finish(as: outcome.state, isRedundant: isRedundant) { record in
                record.detail = outcome.detail
                record.status = exitCode(outcome)
                if record.attempts != nil {
                    record.recordAttemptEnd(status: record.status, detail: record.detail)
                }
                if let report = outcome.report { record.recordReport(report) }
            }
        }
    }

    private func write(_ event: RunEvent) {
        captureError {
            if case .outputCaptured(let output) = event { try recorder.saveOutput(output) }
            try recorder.update { apply(event, to: &$0) }
        }
    }

    private func apply(_ event: RunEvent, to record: inout RunRecord) {
        func setState(_ newState: RunRecord.State, detail: String?) {
            record.state = newState
            record.detail = detail
        }
        switch event {
        case .started, .resumed: state.withLock { $0.isRunningNormally = true }
        case .stopping, .paused, .controlFailed: state.withLock { $0.isRunningNormally = false }
        default: break
        }
        switch event {
        case .waiting(let report):
            setState(.waiting, detail: report.verdict.reason)
            record.recordReport(report)
        case .preparing(let name): setState(.waiting, detail: "preparing \(name)")
        case .prompting(let name): setState(.asking, detail: name)
        case .started(let report):
            state.withLock { $0.startReport = report }
            record.recordStart(at: Date())
            record.recordReport(report)
        case .stopping(let report):
            setState(.running, detail: report?.verdict.reason ?? "it is being stopped")
            if let report { record.recordReport(report) }
        case .paused(let report):
            setState(.paused, detail: report.verdict.reason)
            record.recordReport(report)
        case .resumed:
            setState(.running, detail: state.current.detail)
            if let startReport = state.current.startReport { record.recordReport(startReport) }
        case .controlFailed(let text): setState(.running, detail: text)
        case .waitingForJobs(let jobs):
            let detail = "waiting for its background jobs: \(jobs)"
            if state.current.isRunningNormally { record.detail = detail }
            state.withLock { $0.detail = detail }
        case .retrying(let attempt, let outcome, let delay):
            record.recordAttemptEnd(status: exitCode(outcome), detail: outcome.detail)
            setState(.waiting, detail: "attempt \(attempt + 1), \(delay.text) after the last")
            state.withLock { $0.detail = nil }
        case .info, .outputCaptured, .retryAbandoned: break
        }
    }

    private func captureError(of write: () throws -> Void) {
        do { try write() } catch { state.withLock { $0.firstError = $0.firstError ?? error } }
    }
}
