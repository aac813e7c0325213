import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTesting

/// A workload that records its control events, and returns on the first `lost` or `stop` event.
struct StubWorkload: Workload {
    let events: Watched<[ControlEvent]> = Watched([])

    func perform(_ attempt: AttemptContext) async -> RunOutcome {
        for await event in attempt.controlEvents {
            events.update { $0.append(event) }
            if case .lost(let report) = event { return .stopped(report) }
            if case .stop(let outcome) = event { return outcome }
        }
        return .abandoned
    }
}

/// An observer that records all events, and calls `onFinish` at the end of the run.
struct RecordingRunObserver: RunObserver {
    let events: Watched<[RunEvent]> = Watched([])
    var onFinish: @Sendable () async -> Void = {}

    func handle(_ event: RunEvent) { events.update { $0.append(event) } }

    func finish(_ outcome: RunOutcome) async { await onFinish() }

    /// Waits until the workload has started `count` times.
    func waitForStart(count: Int = 1) async throws {
        try await events.wait { $0.count { if case .started = $0 { true } else { false } } >= count }
    }
}

extension Runner {
    /// Creates a runner for the options in `arguments`, with `condition` registered under the name `it`.
    convenience init(
        _ arguments: String..., condition: any OperationCondition, workload: StubWorkload = StubWorkload(),
        clock: OperationClock = .continuous, resumeWindow: ResumeWindow? = nil
    ) throws {
        let registry = ProviderRegistry([BlockProvider(name: "it", help: "") { _ in condition }])
        self.init(
            try RunPlan(ParsedArguments(arguments, options: CommandOption.command)), workload: workload,
            in: RunContext(scope: .user, registry: registry), for: .caller,
            queue: AsyncOperationQueue(clock: clock), resumeWindow: resumeWindow)
    }
}
