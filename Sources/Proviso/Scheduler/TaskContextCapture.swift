/// Captures the task-local values and the priority of the task that adds an operation.
///
/// Swift copies them only when a task is created, so this creates one that suspends until it is given the body.
final class TaskContextCapture: Sendable {
    private let pendingBody: Promise<@Sendable () async -> Void> = Promise()
    private let task: Task<Void, Never>

    init() { task = Task { [pendingBody] in await pendingBody.value() } }

    deinit { pendingBody.fulfill {} }

    /// Runs `body` in the captured task, and forwards cancellation to it. Call it at most once.
    ///
    /// It awaits a promise, because awaiting the task would escalate the task's priority.
    func run<Success: Sendable>(_ body: @escaping @Sendable () async throws -> Success) async throws
        -> Success
    {
        let result = Promise<Result<Success, any Error>>()
        return try await withTaskCancellationHandler {
            pendingBody.fulfill {
                do { result.fulfill(.success(try await body())) } catch { result.fulfill(.failure(error)) }
            }
            return try await result.value.get()
        } onCancel: {
            task.cancel()
        }
    }
}
