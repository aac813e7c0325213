import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// The file `tasks/NAME.json` in the state directory, which holds one ``TaskState``.
package struct TaskStateFile: Sendable {
    /// The file exists, but is inaccessible, corrupt or in a newer format.
    package struct UnreadableError: Error, CustomStringConvertible {
        package let description: String
    }

    private static let sizeLimit: Int = 64 * 1024

    package let path: String

    /// Computes the path for the task `name` in `directories`, without accessing the file.
    package init(_ name: ResourceName, in directories: StandardDirectories) throws {
        path = "\(try directories.state())/tasks/\(name.fileName).json"
    }

    /// Reads the state, or returns `nil` if there is no file.
    package func load() throws(UnreadableError) -> TaskState? {
        let data: Data
        do { data = Data(try FileDescriptor.contents(of: path, limit: Self.sizeLimit)) } catch {
            guard error.code != ENOENT else { return nil }
            throw UnreadableError(description: error.description)
        }
        let decoder = JSONDecoder()
        decoder.dateDecodingStrategy = .secondsSince1970
        if let state = try? decoder.decode(TaskState.self, from: data),
            state.version == TaskState.currentVersion, state.isInRange
        {
            return state
        }
        let version = (try? decoder.decode(VersionHeader.self, from: data))?.version ?? 0
        let cause =
            version > TaskState.currentVersion ? "has the newer format version \(version)" : "is damaged"
        throw UnreadableError(description: "the state file \(path.controlEscaped) \(cause)")
    }

    /// Replaces the file atomically, and returns once the new contents have reached the disk.
    package func save(_ state: TaskState) throws {
        let encoder = JSONEncoder.proviso
        encoder.dateEncodingStrategy = .secondsSince1970
        try FileDescriptor.writeAtomically(
            encoder.encode(state) + [UInt8(ascii: "\n")], to: path, isDurable: true)
    }

    /// Renames an unreadable file to `NAME.json.damaged`, so that rebuilding the state does not destroy it.
    package func renameAsDamaged() { rename(path, path + ".damaged") }

    package func remove() { unlink(path) }
}

extension TaskState {
    /// Whether all counts and dates are in the ranges that Proviso writes, so that arithmetic on them cannot overflow.
    fileprivate var isInRange: Bool {
        let counts = [due?.attemptCount, due?.unansweredPromptCount, due?.restartCount]
        let dates = [
            schedule?.handledUntil, schedule?.nextOccurrence, dispatchTime, lastFiring?.windowEnd,
            firstMissedOccurrence, firstRun, lastStaleReport, deferredStaleReport, due?.since, due?.waitStart,
            due?.workStart, due?.nextPromptTime, due?.lastRestart,
        ]
        return counts.compactMap(\.self).allSatisfy((0...1_000_000).contains)
            && dates.compactMap { $0?.timeIntervalSince1970 }.allSatisfy((0...1e11).contains)
    }
}
