import FoundationEssentials
import Proviso
@_spi(Providers) import ProvisoSystem

/// The persistent record of one named run. It contains no command line and no environment.
///
/// The names of stored properties are the JSON keys of record files and of `--json` output.
public struct RunRecord: Codable, Hashable, Sendable {
    /// The current or final state of a run.
    public enum State: String, Codable, Sendable {
        /// The run is evaluating or waiting for its conditions.
        case waiting
        /// The run is waiting for a response to a prompt.
        case asking
        /// The workload is running.
        case running
        /// The workload is frozen until a lost condition is satisfied again.
        case paused
        /// The workload exited with status 0, or with one that `--success-status` allows.
        case succeeded
        /// The workload exited with any other status, exceeded its time limit, or could not be executed.
        case failed
        /// The gate did not open.
        case blocked
        /// The workload was terminated because a monitored condition was lost.
        case stopped
        /// The run was cancelled.
        case cancelled
        /// A logout, a shutdown or a signal interrupted the run, or its process exited without recording a result.
        case interrupted

        /// Whether the run is still in progress.
        public var isActive: Bool { [.waiting, .asking, .running, .paused].contains(self) }
    }

    /// One attempt of a run that was retried.
    public struct Attempt: Codable, Hashable, Sendable {
        /// The time at which the workload started.
        public let started: Date
        /// The time at which the attempt finished.
        public var ended: Date?
        /// The exit status that the run would have had without a retry.
        public var status: Int32?
        /// The failure reason, or `nil` if the attempt succeeded.
        public var detail: String?
    }

    /// The user who started a system task.
    public struct Initiator: Codable, Hashable, Sendable {
        /// The user's UID.
        public let uid: UInt32
        /// The user's login name.
        public let name: String
        /// Whether the task allowed the user to read its output when the run started.
        public let seesOutput: Bool

        package init(uid: UInt32, seesOutput: Bool) {
            self.uid = uid
            name = UserAccount.displayName(of: uid)
            self.seesOutput = seesOutput
        }
    }

    /// The version of the format that this release writes.
    public static let currentVersion: Int = 1

    /// The version of the format.
    public private(set) var version: Int = RunRecord.currentVersion
    /// The run's name.
    public let name: String
    /// The PID of the Proviso process that owns the run.
    public let pid: Int32
    /// The current or final state.
    public var state: State = .waiting
    /// The reason for the state, such as the unmet condition or the cause of a failure.
    public var detail: String?
    /// The time at which the run was requested.
    public let requested: Date
    /// The time at which the workload first started.
    public var started: Date?
    /// `started` in seconds since 1970, because its ISO 8601 encoding drops the fractional seconds.
    private var startedExactly: Double?
    /// The time at which the run finished.
    public var ended: Date?
    /// The exit status of `proviso run`.
    public var status: Int32?
    /// The latest aggregate verdict.
    public var verdict: Verdict.Kind?
    /// The latest verdict of each condition.
    public var conditions: [ConditionRecord] = []
    /// The attempts that have started, or `nil` if no retry was scheduled.
    public package(set) var attempts: [Attempt]?
    /// The grace period between SIGTERM and SIGKILL, in seconds.
    public internal(set) var grace: Double?
    /// The user who started a system task, or `nil` for a timer, a trigger or any other run.
    public internal(set) var starter: Initiator?

    init(name: ResourceName, pid: Int32) {
        self.name = name.description
        self.pid = pid
        requested = Date()
    }

    var exactStart: Date? { startedExactly.map(Date.init(timeIntervalSince1970:)) ?? started }

    /// Records that an attempt started at `date`. Only the first attempt sets `started`.
    package mutating func recordStart(at date: Date) {
        state = .running
        detail = nil
        attempts?.append(Attempt(started: date))
        guard started == nil else { return }
        started = date
        startedExactly = date.timeIntervalSince1970
    }

    /// Records the end time, `status` and `detail` of the current attempt, if there is one.
    package mutating func recordAttemptEnd(status: Int32?, detail: String?) {
        var updated = attempts ?? started.map { [Attempt(started: $0)] } ?? []
        guard let lastIndex = updated.indices.last, updated[lastIndex].ended == nil else { return }
        updated[lastIndex] = Attempt(
            started: updated[lastIndex].started, ended: Date(), status: status, detail: detail)
        attempts = updated
    }

    /// Records the verdicts in `report`. A report of a subset of the conditions is merged by name.
    package mutating func recordReport(_ report: GateReport) {
        verdict = report.verdict.kind
        let latest = report.conditions.map(ConditionRecord.init)
        let byName = Dictionary(latest.map { ($0.name, $0) }) { first, _ in first }
        conditions = latest.count >= conditions.count ? latest : conditions.map { byName[$0.name] ?? $0 }
    }
}

/// One condition's verdict, as stored in records and printed by `--json`.
public struct ConditionRecord: Codable, Hashable, Sendable {
    /// The condition's name.
    public var name: String
    /// The kind of the verdict.
    public let verdict: Verdict.Kind
    /// The reason for the verdict.
    public var reason: String

    /// The parts of ``name``, which format version 1 stores as `[not ]PROVIDER[:ARGUMENT]`.
    package var term: (provider: String, isNegated: Bool) {
        let request = name.trimmingPrefix(NegatedCondition.namePrefix)
        return (ConditionRequest(String(request)).name, request.count < name.count)
    }

    package init(_ entry: GateReport.Entry) {
        name = entry.name
        verdict = entry.verdict.kind
        reason = entry.verdict.reason
    }
}
