import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// Creates, updates and archives the record of one run of the current process.
package final class RunRecorder: Sendable {
    private let store: RunStore
    private let name: ResourceName
    private let id: RunID = RunID()
    private let record: Locked<RunRecord>
    private let livenessLock: Locked<FileDescriptor?> = Locked(nil)

    /// Prepares the record of a run called `name`. Nothing is written until ``begin()``.
    package init(
        _ name: ResourceName, grace: Duration? = nil, initiator: RunRecord.Initiator? = nil,
        in store: RunStore
    ) {
        self.store = store
        self.name = name
        var initialRecord = RunRecord(name: name, pid: getpid())
        initialRecord.grace = grace.map { $0 / .seconds(1) }
        initialRecord.starter = initiator
        record = Locked(initialRecord)
    }

    /// The descriptors that hold the liveness lock. The run stays active while any process has them open.
    package var livenessFiles: [FileDescriptor] { [livenessLock.current].compactMap(\.self) }

    /// Acquires the liveness lock and writes the initial record. If this throws before the lock is held,
    /// ``finish(as:isRedundant:_:)`` retries it.
    package func begin() throws {
        // Create both directories now, because the disk may be full when the run finishes.
        for subdirectory in [RunStore.Subdirectory.active, .history] {
            try Directory.create(store.directoryPath(subdirectory, of: name))
        }
        livenessLock.withLock { $0 = $0 ?? id.acquireLivenessLock(in: activeDirectory) }
        store.archiveInterruptedRuns(named: name)
        try store.write(record.current, to: path)
    }

    /// The `sigqueue` value of a ``Signals/cancellation`` signal that cancels this run.
    package var serial: Int32 { id.serial }

    private var activeDirectory: String { store.directoryPath(.active, of: name) }
    private var path: String { "\(activeDirectory)/\(id).json" }

    /// Applies `change`, and rewrites the file if the record changed.
    package func update(_ change: (inout RunRecord) -> Void) throws {
        try record.withLock { record in
            let before = record
            change(&record)
            if record != before { try store.write(record, to: path) }
        }
    }

    /// Saves `output` as the latest output of the run's name, with a copy for an initiator who may read it.
    package func saveOutput(_ output: [UInt8]) throws {
        try FileDescriptor.writeAtomically(output, to: store.outputPath(of: name))
        if let initiator = record.current.starter, initiator.seesOutput, initiator.uid != 0 {
            try FileDescriptor.writeAtomically(output, to: store.outputPath(of: name, for: initiator.uid))
        }
    }

    /// Applies `change`, sets `finalState` and archives the record. On a full disk the details are lost, but the file
    /// name still records `finalState`.
    package func finish(
        as finalState: RunRecord.State, isRedundant: Bool = false, _ change: (inout RunRecord) -> Void
    ) throws {
        if livenessLock.current == nil { try? begin() }
        let writeResult = Result {
            try update { record in
                change(&record)
                record.state = finalState
                record.ended = Date()
            }
        }
        store.archiveInterruptedRuns(named: name)
        let file = RecordFile(
            path: path, id: id.description[...], sequenceNumber: 0, finalState: finalState,
            isRedundant: isRedundant)
        try store.archive(file, named: name)
        try writeResult.get()
    }
}
