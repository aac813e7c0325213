@_spi(Providers) import Proviso

/// Runs `body`, which accesses files at or under `path`, without blocking the calling thread.
///
/// Unlike ``withoutBlocking(_:)``, it does not call `body` while the file server of `path` hangs, so blocked threads
/// neither accumulate nor keep the process from exiting. Throws ``FileSystemTimeoutError`` after `timeout`.
@_spi(Providers) public func withFileAccess<Success: Sendable>(
    to path: String, timeout: Duration, clock: OperationClock,
    _ body: @escaping @Sendable () throws -> Success
) async throws -> Success {
    do {
        return try await clock.limit(to: timeout) { try await withProbedPath(path) { _ in try body() } }
    } catch is TimeoutError {
        throw FileSystemTimeoutError(path: path, timeout: timeout)
    }
}

/// Returns whether `path` resolves into a network, FUSE or autofs mount. It accesses only local file systems.
package func isOnFileServer(_ path: String) -> Bool { PathResolution(path).blockingMountID != nil }

/// A file system did not respond in time.
@_spi(Providers) public struct FileSystemTimeoutError: Error, Hashable, CustomStringConvertible {
    /// The path that was to be accessed.
    public let path: String
    /// The timeout that expired.
    public let timeout: Duration

    /// Names the path and the timeout.
    public var description: String {
        "the file system of \(path.controlEscaped) did not answer within \(timeout.text)"
    }
}

/// Runs `body` on another thread, once the file system that contains `path` is known to respond.
///
/// On a network, FUSE or autofs mount, a ``PathProbe`` runs first, and `body` receives its `errno`. Otherwise `body`
/// receives 0. There is no timeout, but cancellation ends the wait at once.
func withProbedPath<Success: Sendable>(
    _ path: String, triggeringAutomount: Bool = false,
    _ body: @escaping @Sendable (_ probeErrno: Int32) throws -> Success
) async throws -> Success {
    while true {
        let attempt: AccessAttempt<Success> = try await withoutBlocking {
            if let mountID = PathResolution(path).blockingMountID { return .needsProbe(mountID: mountID) }
            return .completed(try body(0))
        }
        switch attempt {
        case .completed(let result): return result
        case .needsProbe(let mountID):
            let probe = PathProbe(path: path, mountID: mountID, triggersAutomount: triggeringAutomount)
            guard let code = try await probe.run() else { continue }
            return try await withoutBlocking { try body(code) }
        }
    }
}

/// The result of a direct access, or the mount that must be probed first.
private enum AccessAttempt<Success: Sendable>: Sendable {
    case completed(Success)
    case needsProbe(mountID: UInt64)
}
