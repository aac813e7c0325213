@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// Holds when a path exists. Symbolic links are followed, so a dangling one is unmet.
public struct PathCondition: OperationCondition, Hashable {
    /// "path:" and the path.
    public let name: String
    private let path: String

    /// Requires `path` to exist.
    public init(_ path: String) { self.init(path, in: nil) }

    /// Requires `path` to exist. A relative path is resolved against `directory`.
    init(_ path: String, in directory: String?) {
        name = "path:\(path)"
        self.path = path.resolved(in: directory)
    }

    /// Calls `statx` on the path. The verdict is unknown if permission is denied.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        switch try await PathEntry.find(path, context) {
        case .found: .satisfied("it exists")
        case .notFound: .unmet("it does not exist")
        case .disconnected: .moot("the server of its file system is disconnected")
        }
    }

    /// Signals when the path may have been created or removed. Network and FUSE file systems are also polled.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await FileEvents.changes(of: path, pollingEvery: pollInterval, clock: context.clock)
    }
}

extension PathEntry {
    /// Looks up `path`. Throws `ProvisoError` if its file system does not respond within 10 seconds.
    static func find(_ path: String, triggeringAutomount: Bool = false, _ context: ConditionContext)
        async throws -> LookupResult
    {
        do {
            return try await context.clock.limit(to: .seconds(10)) {
                try await lookUp(path, triggeringAutomount: triggeringAutomount)
            }
        } catch let error as TimeoutError {
            throw ProvisoError(.timedOut, "its file system did not answer within \(error.limit.text)")
        }
    }
}
