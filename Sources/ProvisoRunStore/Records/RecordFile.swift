import FoundationEssentials
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// The file of one run's record. Its name encodes everything that sorting and retention need, so neither reads it.
struct RecordFile {
    /// The maximum size of a record file, in bytes.
    private static let sizeLimit: Int = 4 << 20
    private static let redundantMarker: Substring = "redundant"

    let path: String
    /// The ``RunID`` as a string. It is parsed only when the run's process is needed.
    let id: Substring
    /// The sort key in the history: the end time in nanoseconds since 1970, unless the clock has been set back.
    var sequenceNumber: Int64
    /// The final state of the run, or `nil` if it is active.
    let finalState: RunRecord.State?
    var isRedundant: Bool = false

    /// The group within which the history is trimmed: 0 for runs that were not blocked, 1 for redundant runs and 2 for
    /// other blocked runs. Runs of one group never evict those of another.
    var retentionClass: Int { finalState != .blocked ? 0 : isRedundant ? 1 : 2 }

    /// The file name in the history: `SEQUENCE.ID.[redundant.]STATE.json`.
    var archivedName: String {
        let marker = isRedundant ? Self.redundantMarker + "." : ""
        return "\(sequenceNumber).\(id).\(marker)\((finalState ?? .interrupted).rawValue).json"
    }

    /// The file's modification time, or the time in `sequenceNumber` if that is earlier.
    var modificationDate: Date {
        let nanoseconds = min(sequenceNumber, Self.modificationTime(of: path) ?? sequenceNumber)
        return Date(timeIntervalSince1970: Double(nanoseconds) / 1e9)
    }

    /// Reads the record. The state in the file name takes precedence, because a full disk can leave the contents stale.
    func read() throws -> RunRecord {
        var record = try readContents()
        if let finalState, record.state != finalState {
            record.state = finalState
            record.ended = modificationDate
            record.detail = nil
        }
        return record
    }

    /// Reads the record as it was last written.
    func readContents() throws -> RunRecord {
        let data = try FileDescriptor.contents(of: path, limit: Self.sizeLimit)
        guard let record = try? JSONDecoder.read(RunRecord.self, from: data),
            record.version == RunRecord.currentVersion
        else {
            let version = (try? JSONDecoder.read(VersionHeader.self, from: data))?.version ?? 0
            let cause =
                version > RunRecord.currentVersion
                ? "was written by a newer Proviso; upgrade to read it" : "is damaged; it can be deleted"
            throw ProvisoError(.invalidData, "the record \(path.controlEscaped) \(cause)")
        }
        return record
    }

    private static func modificationTime(of path: String) -> Int64? {
        ProvisoSystem.modificationTime(of: path).map { Int64(clamping: $0.attoseconds / 1_000_000_000) }
    }
}

extension RecordFile {
    /// Parses the file name `ID.json` of an active run. If the run is no longer alive, its state is `interrupted`.
    init?(active name: String, in directory: String) {
        let components = Self.components(of: name)
        guard components.count == 2, components[1] == "json", let id = RunID(components[0]) else {
            return nil
        }
        // Check liveness before `stat`, so that a run that finishes concurrently is not classified as interrupted.
        let isAlive = id.isAlive(in: directory)
        guard let time = Self.modificationTime(of: "\(directory)/\(name)") else { return nil }
        self = RecordFile(
            path: "\(directory)/\(name)", id: components[0], sequenceNumber: time,
            finalState: isAlive ? nil : .interrupted)
    }

    /// Parses a file name in the format of ``archivedName``.
    init?(archived name: String, in directory: String) {
        var components = Self.components(of: name)
        let isRedundant = components.count == 5 && components[2] == Self.redundantMarker
        if isRedundant { components.remove(at: 2) }
        guard components.count == 4, components[3] == "json", let sequenceNumber = Int64(components[0]),
            let finalState = RunRecord.State(rawValue: String(components[2]))
        else { return nil }
        self = RecordFile(
            path: "\(directory)/\(name)", id: components[1], sequenceNumber: sequenceNumber,
            finalState: finalState, isRedundant: isRedundant)
    }

    private static func components(of name: String) -> [Substring] {
        name.utf8.split(separator: UInt8(ascii: ".")).map(Substring.init)
    }
}
