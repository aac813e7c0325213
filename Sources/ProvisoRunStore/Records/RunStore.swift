import FoundationEssentials
import Glibc
@_spi(Providers) import ProvisoSystem

/// The records of a user's named runs.
///
/// Each run has one file, which only its own process writes, by atomically renaming a temporary file over it. A
/// concurrent writer, a crash or a full disk therefore cannot corrupt another record, and access needs no lock.
public struct RunStore: Hashable, Sendable {
    /// A record, or the error from reading it.
    public typealias RecordResult = Result<RunRecord, any Error>

    let directory: String

    /// Opens the store in `directory`. The default is `proviso/runs` under `XDG_STATE_HOME`.
    public init(directory: String? = nil) throws {
        self.directory = try directory ?? Directory.state() + "/runs"
    }

    /// Opens the store in the state directory of `directories`.
    package init(in directories: StandardDirectories) throws { directory = try directories.state() + "/runs" }

    /// Returns the active runs called `name`, or those of all names if it is `nil`, oldest first.
    public func activeRuns(named name: ResourceName? = nil) throws -> [RunRecord] {
        try activeRunResults(named: name).compactMap { try? $0.get() }
    }

    /// Returns an error for each file that is not a readable record, followed by the active runs.
    package func activeRunResults(named name: ResourceName?) throws -> [RecordResult] {
        let listing = try listFiles(.active, named: name)
        var runs: [RunRecord] = []
        var errors = listing.errors
        for file in listing.files where file.finalState == nil {
            do { runs.append(try file.read()) } catch {
                // `ENOENT` means that the run finished and was archived after the directory was listed.
                if (error as? SystemError)?.code != ENOENT { errors.append(error) }
            }
        }
        return errors.map(RecordResult.failure)
            + runs.filter(\.state.isActive).sorted { $0.requested < $1.requested }.map(RecordResult.success)
    }

    /// Returns the sorted run names in the history, except those whose file names are percent-encoded.
    package func runNames() throws -> [String] {
        try Directory.list(directory + "/history").filter { !$0.contains("%") }.sorted()
    }

    /// Returns whether a run called `name` is active.
    public func isInProgress(_ name: ResourceName) throws -> Bool {
        try listFiles(.active, named: name).files.contains { $0.finalState == nil }
    }

    /// Returns whether a run called `name` has passed its gate, and is running or paused.
    package func hasActiveWorkload(_ name: ResourceName) throws -> Bool {
        try activeRuns(named: name).contains { $0.state == .running || $0.state == .paused }
    }

    /// Returns the latest `limit` finished runs, oldest first. An unreadable record is returned as a failure.
    public func pastRuns(named name: ResourceName? = nil, limit: Int = .max) throws -> [RecordResult] {
        try listFinishedFiles(named: name).files.suffix(max(0, limit)).map { Result(catching: $0.read) }
    }

    /// Returns the records that `proviso log` prints, preceded by an error for each file that is not a record.
    package func logRecords(named name: ResourceName?, limit: Int?) throws -> [RecordResult] {
        let listing = try listFinishedFiles(named: name)
        let files = listing.files.logEntries(limit: limit, finalState: \.finalState)
        return listing.errors.map(RecordResult.failure) + files.map { Result(catching: $0.read) }
    }

    /// Returns the final state of the latest finished run called `name`, excluding redundant runs, or `nil` if there is
    /// none.
    @_spi(Providers) public func lastFinalState(of name: ResourceName) throws -> RunRecord.State? {
        try listFinishedFiles(named: name).files.last { !$0.isRedundant }?.finalState
    }

    /// Returns the end time of the latest successful run called `name`, or `nil` if there is none.
    public func lastSuccess(of name: ResourceName) throws -> Date? {
        try lastSuccessfulFile(of: name)?.modificationDate
    }

    /// Returns the workload start time of the latest successful run, or its end time if the record is corrupt.
    @_spi(Providers) public func startOfLastSuccess(of name: ResourceName) throws -> Date? {
        try lastSuccessfulFile(of: name).map { (try? $0.read())?.exactStart ?? $0.modificationDate }
    }

    /// Returns a stream that yields whenever a run called `name` starts or updates its record.
    @_spi(Providers) public func activeRunChanges(of name: ResourceName) async throws -> AsyncStream<Void> {
        try await FileEvents.changes(of: directoryPath(.active, of: name) + "/*")
    }

    /// Returns a stream that yields whenever a run called `name` finishes.
    @_spi(Providers) public func completions(of name: ResourceName) async throws -> AsyncStream<Void> {
        try await FileEvents.changes(of: directoryPath(.history, of: name) + "/*")
    }

    private func lastSuccessfulFile(of name: ResourceName) throws -> RecordFile? {
        try listFiles(.history, named: name).files.last { $0.finalState == .succeeded }
    }
}

extension Array {
    /// Returns the last `limit` elements. If `limit` is `nil`, returns the last 100 blocked runs and the last 100 other
    /// runs, so that neither group displaces the other.
    package func logEntries(limit: Int?, finalState: (Element) -> RunRecord.State?) -> [Element] {
        limit.map { Array(suffix($0)) }
            ?? splitLatest(count: 100) { finalState($0) == .blocked ? 1 : 0 }.latest
    }

    /// Splits the array into the last `count` elements of each kind, in their original order, and the rest, in reverse
    /// order. `kind` must return a value in `0...2`.
    func splitLatest(count: Int, kind: (Element) -> Int) -> (latest: [Element], older: [Element]) {
        var counts = [0, 0, 0]
        var latest: [Element] = []
        var older: [Element] = []
        for element in reversed() {
            counts[kind(element)] += 1
            if counts[kind(element)] <= count { latest.append(element) } else { older.append(element) }
        }
        return (latest.reversed(), older)
    }
}
