import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// Writes records, and moves them into the history.
extension RunStore {
    /// The number of finished runs that a name retains in each retention class, in addition to its last success.
    private static let historyLimit: Int = 100
    /// The maximum length of each string in a record, in Unicode scalars.
    private static let textLimit: Int = 500

    /// Atomically replaces the file at `path` with `original`, truncating its strings. A final state is synced to disk.
    func write(_ original: RunRecord, to path: String) throws {
        let truncateText = { (text: String) in String(text.unicodeScalars.prefix(Self.textLimit)) }
        var record = original
        record.detail = record.detail.map(truncateText)
        for index in record.conditions.indices {
            record.conditions[index].name = truncateText(record.conditions[index].name)
            record.conditions[index].reason = truncateText(record.conditions[index].reason)
        }
        for (index, attempt) in (original.attempts ?? []).enumerated() {
            record.attempts?[index].detail = attempt.detail.map(truncateText)
        }
        let temporaryPath = path + ".draft"
        do {
            let file = try FileDescriptor(opening: temporaryPath, flags: O_WRONLY | O_CREAT | O_TRUNC)
            try file.write(JSONEncoder.proviso.encode(record) + [UInt8(ascii: "\n")])
            if !record.state.isActive { try systemCall("write") { fdatasync(file.rawValue) } }
            try systemCall("write") { rename(temporaryPath, path) }
        } catch let error as SystemError {
            unlink(temporaryPath)
            throw SystemError("record the run in \(directory.controlEscaped)", code: error.code)
        }
    }

    /// Moves a record into the history of `name`, deletes the records beyond `historyLimit`, and returns the new path.
    @discardableResult
    func archive(_ activeFile: RecordFile, named name: ResourceName) throws -> String {
        let history = try listFiles(.history, named: name).files
        let historyDirectory = directoryPath(.history, of: name)
        var file = activeFile
        file.sequenceNumber = nextSequenceNumber(after: history.last?.sequenceNumber)
        try Directory.create(historyDirectory)
        let path = "\(historyDirectory)/\(file.archivedName)"
        try systemCall("record the run in \(historyDirectory.controlEscaped)") { rename(file.path, path) }
        let files = history + [file]
        let lastSuccess = files.last { $0.finalState == .succeeded }
        for expired in files.splitLatest(count: Self.historyLimit, kind: \.retentionClass).older
        where expired.sequenceNumber != lastSuccess?.sequenceNumber {
            unlink(expired.path)
        }
        return path
    }

    /// Returns the records of `name` that are still in `active` although their process has exited, as last written.
    package func interruptedRuns(named name: ResourceName) -> [RunRecord] {
        interruptedFiles(named: name).compactMap { try? $0.readContents() }
    }

    /// Moves the ``interruptedRuns(named:)`` into the history, with the cause as their detail.
    ///
    /// Another process may be doing the same, so failures are ignored.
    package func archiveInterruptedRuns(named name: ResourceName) {
        for file in interruptedFiles(named: name) {
            unlink(file.path + ".draft")
            var record = try? file.read()
            // Only the process whose rename succeeds goes on to rewrite the record.
            guard let path = try? archive(file, named: name), record?.detail == nil else { continue }
            record?.detail =
                RunID(file.id)?.isFromCurrentBoot == false
                ? "the machine crashed or lost power" : "its Proviso process was killed"
            if let record { try? write(record, to: path) }
        }
    }

    private func interruptedFiles(named name: ResourceName) -> [RecordFile] {
        ((try? listFiles(.active, named: name).files) ?? []).filter { $0.finalState != nil }
    }
}
