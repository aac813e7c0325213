import Proviso
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

extension TaskStore {
    /// An editor may remove or truncate a file shortly before it writes the new contents.
    private static let debounceDelay: Duration = .milliseconds(300)

    /// Waits until `isUnchanged` returns `false` for the result of loading the task `name`.
    func waitForEdit(
        of name: TaskName, isUnchanged: @escaping @Sendable (Result<SavedTask, any Error>) -> Bool
    ) async throws {
        let check: @Sendable () -> Bool = { isUnchanged(Result { try load(name) }) }
        var changes = await FileEvents.changesOrPolling(of: (try? path(of: name)) ?? defaultPath(of: name))
            .makeAsyncIterator()
        repeat {
            if try await withoutBlocking(check) { continue }
            try await OperationClock.system.sleep(for: Self.debounceDelay)
            if try await !withoutBlocking(check) { return }
        } while await changes.next() != nil
        throw CancellationError()
    }
}
