import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// Lists the record files.
extension RunStore {
    /// The two subdirectories that contain records. Each has one directory for each run name.
    enum Subdirectory: String {
        case active
        case history
    }

    /// Record files, oldest first, and an error for each entry that is unreadable or is not a record.
    struct Listing {
        var files: [RecordFile] = []
        var errors: [any Error] = []
    }

    func directoryPath(_ subdirectory: Subdirectory, of name: ResourceName) -> String {
        "\(directory)/\(subdirectory.rawValue)/\(name.fileName)"
    }

    /// Lists the records of `name`, or of all names if it is `nil`. An unreadable directory of one name throws in the
    /// first case, and is added to `errors` in the second.
    func listFiles(_ subdirectory: Subdirectory, named name: ResourceName?) throws -> Listing {
        var listing = Listing()
        let root = "\(directory)/\(subdirectory.rawValue)/"
        for entry in try name.map({ [$0.fileName] }) ?? Directory.list(root) {
            let path = root + entry
            do { try appendFiles(at: path, in: subdirectory, to: &listing) } catch {
                if name != nil { throw error }
                listing.errors.append(error.code == ENOTDIR ? Self.unexpectedFileError(at: path) : error)
            }
        }
        listing.files.sort { $0.sequenceNumber < $1.sequenceNumber }
        return listing
    }

    /// Lists the finished runs. An interrupted run stays in `active` until the next run of its name archives it, so it
    /// is the latest of that name.
    func listFinishedFiles(named name: ResourceName?) throws -> Listing {
        let interrupted = try listFiles(.active, named: name).files.filter { $0.finalState != nil }
        var listing = try listFiles(.history, named: name)
        listing.files += interrupted
        if name == nil, !interrupted.isEmpty { listing.files.sort { $0.sequenceNumber < $1.sequenceNumber } }
        return listing
    }

    /// Returns a sequence number greater than `previous` and than the one stored in the `order` file, and stores it
    /// there. It is the `CLOCK_REALTIME` time in nanoseconds, unless the clock has been set back.
    func nextSequenceNumber(after previous: Int64?) -> Int64 {
        var now = timespec()
        clock_gettime(CLOCK_REALTIME, &now)
        let file = try? FileDescriptor(opening: directory + "/order", flags: O_RDWR | O_CREAT | O_NONBLOCK)
        let bytes = (try? file?.readAvailable(upTo: 32)) ?? []
        let latest = Int64(String(decoding: bytes, as: UTF8.self).trimmed) ?? 0
        let sequenceNumber = max(
            Int64(clamping: Duration(now).attoseconds / 1_000_000_000),
            min(max(latest, previous ?? 0), .max - 1) + 1)
        // The file has a fixed size, so overwriting it succeeds on a full disk.
        let text = Array("\(sequenceNumber)\n".utf8) + [UInt8](repeating: UInt8(ascii: " "), count: 32)
        _ = file.map { pwrite($0.rawValue, text, 32, 0) }
        return sequenceNumber
    }

    private func appendFiles(at directory: String, in subdirectory: Subdirectory, to listing: inout Listing)
        throws(SystemError)
    {
        for name in try Directory.list(directory) where !name.hasSuffix(".draft") {
            if let file = subdirectory == .active
                ? RecordFile(active: name, in: directory) : RecordFile(archived: name, in: directory)
            {
                listing.files.append(file)
            } else if Directory.owner(of: "\(directory)/\(name)") != nil {
                listing.errors.append(Self.unexpectedFileError(at: "\(directory)/\(name)"))
            }
        }
    }

    private static func unexpectedFileError(at path: String) -> ProvisoError {
        ProvisoError(.invalidData, "\(path.controlEscaped) is not a run record; move or delete it")
    }
}
