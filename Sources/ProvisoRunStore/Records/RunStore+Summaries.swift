import FoundationEssentials
import Glibc
@_spi(Providers) import ProvisoSystem

/// Per-name data: the summary, the captured output and the staleness state.
extension RunStore {
    /// The active run, the last run and the last success of one name.
    package struct Summary: Sendable {
        package let activeRun: RunRecord?
        /// The latest finished run, excluding redundant ones.
        package let lastRun: RunRecord?
        package let lastSuccess: Date?
    }

    /// The timestamps that `--stale` stores for a name. They cannot be derived from the history, which is trimmed.
    package struct StalenessState: Codable, Sendable {
        package let firstRun: Date
        package var lastNotification: Date?

        package init(firstRun: Date) { self.firstRun = firstRun }

        private enum CodingKeys: String, CodingKey {
            case firstRun
            case lastNotification = "lastNotice"
        }
    }

    package func summary(of name: ResourceName) throws -> Summary {
        let finishedFiles = try listFinishedFiles(named: name).files
        return Summary(
            activeRun: try activeRuns(named: name).first,
            lastRun: try? finishedFiles.last { !$0.isRedundant }?.read(),
            lastSuccess: finishedFiles.last { $0.finalState == .succeeded }?.modificationDate)
    }

    /// Returns the latest record of `name` as it was last written, so that a killed run shows its last active state.
    package func latestRawRecord(named name: ResourceName) -> RunRecord? {
        let files = [Subdirectory.history, .active].flatMap { (try? listFiles($0, named: name).files) ?? [] }
        return files.reversed().lazy.compactMap { try? $0.readContents() }.first
    }

    /// Returns the output tail of the latest run that captured output, or `nil` if there is none. A non-nil
    /// `initiatorUID` restricts it to the runs whose output that user may read.
    package func output(of name: ResourceName, for initiatorUID: UInt32? = nil) throws -> [UInt8]? {
        do {
            return try FileDescriptor.contents(of: outputPath(of: name, for: initiatorUID), limit: 1 << 20)
        } catch {
            if error.code == ENOENT { return nil }
            throw error
        }
    }

    /// Returns the stored staleness state of `name`, or `nil` if it is missing or unreadable.
    package func stalenessState(of name: ResourceName) -> StalenessState? {
        let bytes = try? FileDescriptor.contents(of: stalenessStatePath(of: name), limit: 1024)
        return bytes.flatMap { try? JSONDecoder().decode(StalenessState.self, from: Data($0)) }
    }

    package func save(_ state: StalenessState, of name: ResourceName) throws {
        try FileDescriptor.writeAtomically(JSONEncoder().encode(state), to: stalenessStatePath(of: name))
    }

    func outputPath(of name: ResourceName, for initiatorUID: UInt32? = nil) -> String {
        "\(directory)/output\(initiatorUID.map { "-for-\($0)" } ?? "")/\(name.fileName)"
    }

    private func stalenessStatePath(of name: ResourceName) -> String { "\(directory)/stale/\(name.fileName)" }
}
