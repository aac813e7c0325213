import Glibc
@_spi(Providers) import Proviso

/// Streams of change events for paths and for the mount table.
@_spi(Providers) public enum FileEvents {
    /// Returns a stream that yields whenever the mount table changes.
    public static func mountChanges() throws(SystemError) -> AsyncStream<Void> {
        try FileDescriptor(opening: MountTable.path, flags: O_RDONLY).events(.priority)
    }

    /// Returns a stream that yields whenever `path` may have been created, removed or replaced. End the path of a
    /// directory with `/*` to include its entries.
    ///
    /// On a file system without inotify events, it throws or the stream finishes, and the caller must poll.
    public static func changes(of path: String) async throws -> AsyncStream<Void> {
        guard let changes = try await changesIfSupported(of: path) else {
            throw ProvisoError(.unsupported, "\(path.controlEscaped) does not support inotify events")
        }
        return changes
    }

    /// Like ``changes(of:)``, but returns `nil` on a file system without inotify events.
    public static func changesIfSupported(of path: String) async throws -> AsyncStream<Void>? {
        try await changes(from: InotifyPathWatcher(path))
    }

    /// Returns a stream that yields whenever `path` may have been created, removed or replaced, on any file system.
    ///
    /// It yields immediately when the mount table changes. While `path` is on a file system without inotify events, it
    /// also yields every `interval` of `clock`.
    public static func changes(of path: String, pollingEvery interval: Duration, clock: OperationClock)
        async throws -> AsyncStream<Void>
    {
        let watcher = try InotifyPathWatcher(path)
        let events = try subscribe(to: watcher)
        let hasInotifyEvents = try await withoutBlocking(watcher.updateWatches)
        return .signalling { signal in
            let startPolling = { Task { try await poll(every: interval, clock: clock, signal) } }
            var poller = hasInotifyEvents ? nil : startPolling()
            defer { poller?.cancel() }
            for await _ in events {
                poller?.cancel()
                poller = try await withoutBlocking(watcher.updateWatches) ? nil : startPolling()
                signal()
            }
        }
    }

    /// Returns a stream that yields whenever the mount table changes, and every `interval` of `clock`.
    public static func mountChanges(pollingEvery interval: Duration, clock: OperationClock)
        throws(SystemError) -> AsyncStream<Void>
    {
        try mountChanges().withRestartingTimer { try await poll(every: interval, clock: clock, $0) }
    }

    /// Like ``changesIfSupported(of:)``, but also yields when the file is closed after writing.
    package static func modifications(of path: String) async throws -> AsyncStream<Void>? {
        try await changes(from: InotifyPathWatcher(path, includesWrites: true))
    }

    private static func changes(from watcher: InotifyPathWatcher) async throws -> AsyncStream<Void>? {
        let events = try subscribe(to: watcher)
        guard try await withoutBlocking(watcher.updateWatches) else { return nil }
        return .signalling { signal in
            for await _ in events {
                guard try await withoutBlocking(watcher.updateWatches) else { return }
                signal()
            }
        }
    }

    /// Merges the inotify events for the path of `watcher` with the mount table's events.
    private static func subscribe(to watcher: InotifyPathWatcher) throws(SystemError) -> AsyncStream<Void> {
        let fileEvents = try watcher.inotify.events(.readable)
        let mountEvents = try mountChanges()
        let relevantEvents = AsyncStream<Void>.signalling { signal in
            for await _ in fileEvents where try watcher.takeRelevantEvents() { signal() }
        }
        return .merging([relevantEvents, mountEvents])
    }

    private static func poll(every interval: Duration, clock: OperationClock, _ signal: () -> Void)
        async throws
    {
        while true {
            try await clock.sleep(for: interval)
            signal()
        }
    }
}
