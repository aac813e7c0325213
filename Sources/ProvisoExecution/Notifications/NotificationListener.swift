import Glibc
@_spi(Providers) import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoLogin
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// Shows the entries of the ``NotificationSpool`` on the desktop. One process serves all tasks until the spool is
/// empty.
package struct NotificationListener: Sendable {
    /// The maximum wait for another user's notification daemon to start.
    private static let startupTimeout: Duration = .seconds(30)
    /// The polling interval when no D-Bus signal is available to announce a desktop session.
    private static let retryInterval: Duration = .seconds(60)

    private let spool: NotificationSpool
    private let dispatcher: NotificationDispatcher

    package init(in context: RunContext, console: any RunConsole) throws {
        spool = try NotificationSpool(in: context.directories)
        dispatcher = NotificationDispatcher(scope: context.scope, console: console)
    }

    /// Runs until the spool is empty. Cancellation closes the notifications but leaves their entries in the spool.
    package func run() async throws {
        var presenters: [NotificationSpool.Entry: Task<Void, Never>] = [:]
        var changes = await FileEvents.changesOrPolling(of: spool.directory + "/*").makeAsyncIterator()
        repeat {
            let entries = try spool.latestEntries()
            // A notification is closed before its replacement is shown.
            await Self.stop(presenters.filter { !entries.contains($0.key) }.values)
            let pairs = entries.map { entry in (entry, presenters[entry] ?? Task { await present(entry) }) }
            presenters = Dictionary(uniqueKeysWithValues: pairs)
            if entries.isEmpty { return }
        } while await changes.next() != nil
        await Self.stop(presenters.values)
    }

    private static func stop(_ presenters: some Sequence<Task<Void, Never>>) async {
        for presenter in presenters { presenter.cancel() }
        for presenter in presenters { await presenter.value }
    }

    /// Shows `entry`, retrying until a desktop session is available, and then removes it from the spool.
    private func present(_ entry: NotificationSpool.Entry) async {
        guard let notification = try? spool.read(entry) else { return spool.remove(entry) }
        while !Task.isCancelled {
            let changes = await desktopChanges()
            do {
                try await dispatcher.show(notification, startupTimeout: Self.startupTimeout)
                return spool.remove(entry)
            } catch {
                if await changes?.first(where: { true }) == nil {
                    try? await OperationClock.system.sleep(for: Self.retryInterval)
                }
            }
        }
    }

    /// Returns a stream that yields when a notification daemon acquires its bus name or, for root, when a seat changes.
    /// Returns `nil` if neither can be monitored.
    private func desktopChanges() async -> AsyncStream<Void>? {
        var sources: [AsyncStream<Void>] = []
        if dispatcher.scope == .user,
            let owners = try? await Bus.session.connection().events(from: "org.freedesktop.Notifications")
        {
            sources.append(
                .signalling { signal in for await case .ownerChanged(.some) in owners { signal() } })
        }
        if geteuid() == 0, let seats = try? await Seats().subscribeToChanges() { sources.append(seats) }
        return sources.isEmpty ? nil : .merging(sources)
    }
}
