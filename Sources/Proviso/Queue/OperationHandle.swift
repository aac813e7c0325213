/// The interface of an operation handle that is independent of the operation's result type.
public protocol OperationHandleProtocol: Sendable {
    /// The type-erased handle.
    var erased: AnyOperationHandle { get }
}

extension OperationHandleProtocol {
    /// An identifier that is unique in the process, and increases in the order in which operations are added.
    public var id: Int { erased.job.id }

    /// The operation's name. The default is derived from its ``id``.
    public var name: String { Scheduler.transact { _ in erased.job.name } }

    /// The operation's current state.
    public var state: OperationState { Scheduler.transact { _ in erased.job.state } }

    /// The clock of the operation's queue.
    public var clock: OperationClock { erased.job.queue.clock }

    /// A stream of the operation's events, which ends when the operation finishes.
    ///
    /// The stream first replays the states visited so far, the latest report or progress, and any cancellation.
    public var events: AsyncStream<OperationEvent> { erased.job.makeEventStream() }

    /// The operation's outcome. Waits for the operation to finish, even if the calling task is cancelled.
    public var outcome: OperationOutcome {
        get async {
            await erased.completion?.value
            return erased.job.outcome ?? .succeeded
        }
    }

    /// Cancels the operation with `error`, in any state. It has no effect once the outcome is settled.
    ///
    /// Open prompts are closed and the body's task is cancelled. The body occupies its slot until it returns.
    public func cancel(with error: any Error = CancellationError()) { erased.job.cancel(with: error) }
}

/// A type-erased handle of an added operation.
public struct AnyOperationHandle: OperationHandleProtocol, Hashable {
    let job: Job

    /// The handle itself.
    public var erased: AnyOperationHandle { self }

    /// A promise that is fulfilled when the operation finishes, or `nil` if it has already finished.
    var completion: Promise<Void>? {
        Scheduler.transact { _ in
            guard job.state != .finished else { return nil }
            let sideTable = job.ensureSideTable()
            if sideTable.completion == nil { sideTable.completion = Promise() }
            return sideTable.completion
        }
    }
}

/// A handle for awaiting an added operation, cancelling it, or using it as a dependency.
public struct OperationHandle<Success: Sendable>: OperationHandleProtocol, Hashable {
    /// The type-erased handle.
    public let erased: AnyOperationHandle

    /// The operation's return value. Waits for the operation to finish.
    ///
    /// - Throws: The outcome's error if the operation did not succeed, or `CancellationError` if the calling task is
    ///   cancelled, which does not cancel the operation.
    public var value: Success {
        get async throws {
            try await erased.completion?.valueUnlessCancelled
            if let error = erased.job.outcome?.error { throw error }
            guard let value = erased.job.value as? Success else {
                throw ProvisoError(.invalidState, "\(name) finished without a value")
            }
            return value
        }
    }

    /// Waits for the operation's value, and cancels the operation if the calling task is cancelled.
    package func join() async throws -> Success {
        _ = await withTaskCancellationHandler {
            await outcome
        } onCancel: {
            cancel()
        }
        return try await value
    }
}
