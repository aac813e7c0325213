/// Retries an operation when it fails. Its conditions are re-evaluated for each attempt.
///
/// Each attempt is a separate operation of the queue, and no slot is held between attempts. The conditions of the
/// `RetryOperation` itself are evaluated once, before the first attempt, and its categories are held throughout.
public struct RetryOperation<Attempt: AsyncOperation>: ConfigurableOperation {
    /// Conditions that must hold before the operation runs.
    public var conditions: [any OperationCondition] = []
    /// Observers of the operation.
    public var observers: [any OperationObserver] = []
    private let attempt: Attempt
    private let maxAttempts: Int
    private let backoff: Backoff
    private let shouldRetry: @Sendable (any Error) -> Bool

    /// Creates an operation that runs `attempt` at least once.
    ///
    /// - Parameters:
    ///   - attempt: The operation to retry.
    ///   - maxAttempts: The maximum number of attempts, including the first.
    ///   - backoff: The delay between attempts.
    ///   - shouldRetry: Returns whether to retry after an error. The default retries every error except a final
    ///     verdict, so that a user who refused is not prompted again.
    public init(
        _ attempt: Attempt, maxAttempts: Int = 3, backoff: Backoff = .exponential(from: .seconds(1)),
        if shouldRetry: @escaping @Sendable (any Error) -> Bool = {
            ($0 as? BlockedError)?.report.verdict.isFinal != true
        }
    ) {
        self.attempt = attempt
        self.maxAttempts = maxAttempts
        self.backoff = backoff
        self.shouldRetry = shouldRetry
    }

    /// The attempt's name.
    public var name: String? { attempt.name }

    /// Returns the value of the first successful attempt, or throws the last error.
    public func execute(_ context: OperationContext) async throws -> Attempt.Success {
        var attemptCount = 0
        while true {
            attemptCount += 1
            do {
                return try await context.runAttempt(attempt, for: self)
            } catch let skipped as SkippedAttemptError {
                throw skipped
            } catch let error where attemptCount < maxAttempts && !Task.isCancelled && shouldRetry(error) {
                try await context.sleepReleasingSlot(self, for: backoff.delay(afterAttempt: attemptCount))
            }
        }
    }
}
