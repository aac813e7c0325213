@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

extension FileEvents {
    private static let pollInterval: Duration = .seconds(5)

    /// Returns a stream that yields whenever `path` may have been written, replaced or removed. Falls back to polling
    /// if inotify is unavailable.
    static func changesOrPolling(of path: String) async -> AsyncStream<Void> {
        let edits = try? await modifications(of: path)
        return .signalling { signal in
            if let edits { for await _ in edits { signal() } }
            while true {
                try await OperationClock.system.sleep(for: pollInterval)
                signal()
            }
        }
    }
}
