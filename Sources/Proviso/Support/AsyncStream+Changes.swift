/// Helpers for ``OperationCondition/changes(_:)``.
@_spi(Providers) extension AsyncStream<Void> {
    /// Returns a stream that yields whenever `body` calls `signal`, and finishes when `body` returns or throws.
    ///
    /// Unconsumed signals are coalesced. `body` runs in a new task, which is cancelled when the stream terminates.
    public static func signalling(
        _ body: @escaping @Sendable (_ signal: @escaping @Sendable () -> Void) async throws -> Void
    ) -> AsyncStream<Void> {
        AsyncStream(bufferingPolicy: .bufferingNewest(1)) { continuation in
            let task = Task {
                try? await body { continuation.yield() }
                continuation.finish()
            }
            continuation.onTermination = { _ in task.cancel() }
        }
    }

    /// Returns a stream of this stream's signals and those of `timer`. `timer` starts immediately, and is cancelled and
    /// restarted after each signal of this stream.
    public func withRestartingTimer(
        _ timer: @escaping @Sendable (_ signal: @escaping @Sendable () -> Void) async throws -> Void
    ) -> AsyncStream<Void> {
        .signalling { signal in
            var task = Task { try await timer(signal) }
            defer { task.cancel() }
            for await _ in self {
                task.cancel()
                task = Task { try await timer(signal) }
                signal()
            }
        }
    }

    /// Merges this stream with one from a source that may be unavailable, such as a D-Bus service.
    ///
    /// If `subscribe` throws, it is retried at each signal of this stream.
    public func merging(whenAvailable subscribe: @escaping @Sendable () async throws -> AsyncStream<Void>)
        async -> AsyncStream<Void>
    {
        if let other = try? await subscribe() { return .merging([self, other]) }
        return .signalling { signal in
            for await _ in self {
                let other = try? await subscribe()
                signal()
                guard let other else { continue }
                for await _ in AsyncStream<Void>.merging([self, other]) { signal() }
                return
            }
        }
    }

    /// Returns a stream that yields for each element of `streams`, and finishes when any of them finishes.
    public static func merging(_ streams: [AsyncStream<some Sendable>]) -> AsyncStream<Void> {
        signalling { signal in
            await withTaskGroup(of: Void.self) { group in
                for stream in streams { group.addTask { for await _ in stream { signal() } } }
                await group.next()
                group.cancelAll()
            }
        }
    }
}
