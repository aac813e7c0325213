import Proviso
@_spi(Providers) import ProvisoSystem

extension RunStore {
    /// Runs `body`, which accesses this store, without blocking the calling thread.
    ///
    /// Throws ``FileSystemTimeoutError`` if that takes more than 10 seconds of `clock`.
    @_spi(Providers) public func accessWithoutBlocking<Success: Sendable>(
        clock: OperationClock, _ body: @escaping @Sendable () throws -> Success
    ) async throws -> Success {
        try await withFileAccess(to: directory, timeout: .seconds(10), clock: clock, body)
    }
}
