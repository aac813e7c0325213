/// Repeats an operation while it succeeds. Its conditions are re-evaluated for each run.
///
/// Each run is a separate operation of the queue, and no slot is held between runs. The repetition ends with the first
/// run that fails or is skipped.
public struct RepeatOperation<Run: AsyncOperation>: ConfigurableOperation {
    /// Conditions that must hold before the operation runs.
    public var conditions: [any OperationCondition] = []
    /// Observers of the operation.
    public var observers: [any OperationObserver] = []
    private let run: Run
    private let count: Int
    private let backoff: Backoff
    private let isDone: @Sendable (Run.Success) -> Bool

    /// Creates an operation that runs `run` at least once.
    ///
    /// - Parameters:
    ///   - run: The operation to repeat.
    ///   - count: The maximum number of runs, or `nil` for no limit.
    ///   - backoff: The delay between runs.
    ///   - isDone: Receives the value of each run, and returns `true` to stop.
    public init(
        _ run: Run, count: Int? = nil, backoff: Backoff = .constant(.zero),
        until isDone: @escaping @Sendable (Run.Success) -> Bool = { _ in false }
    ) {
        self.run = run
        self.count = count ?? .max
        self.backoff = backoff
        self.isDone = isDone
    }

    /// The run's name.
    public var name: String? { run.name }

    /// Returns the value of the last run.
    public func execute(_ context: OperationContext) async throws -> Run.Success {
        var runCount = 0
        while true {
            let value = try await context.runAttempt(run, for: self)
            runCount += 1
            if runCount >= count || isDone(value) { return value }
            try await context.sleepReleasingSlot(self, for: backoff.delay(afterAttempt: runCount))
        }
    }
}
