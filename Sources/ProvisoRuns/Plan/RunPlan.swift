@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// The validated options and the command of a run, from the command line, a task file or a D-Bus call.
package struct RunPlan: Hashable, Sendable {
    /// The action to take when a `--while` condition is lost.
    package enum LossPolicy: String, CaseIterable, Sendable {
        case stop
        case pause
    }

    /// The outcomes for which a desktop notification is sent.
    package enum NotificationPolicy: String, CaseIterable, Sendable {
        case failure
        case always
        case never
    }

    package let gate: GateSpecification
    package let onLoss: LossPolicy
    /// The time between SIGTERM and SIGKILL when the workload is stopped.
    package let gracePeriod: Duration
    /// The exit status that overrides Proviso's own if the gate does not open.
    package let blockedStatus: Int32?
    /// The maximum number of attempts after the first.
    package let maxRetries: Int
    /// The delay before the first retry.
    package let retryDelay: Duration
    /// How long an attempt may run, not counting pauses or suspend.
    package let timeLimit: Duration?
    /// The statuses besides 0 that count as success.
    package let successStatuses: Set<Int32>
    package let keepsAwake: Bool
    package let keepsOutput: Bool
    package let notificationPolicy: NotificationPolicy
    /// The `--stale` limit: the time without a success after which a notification is sent.
    package let stalenessLimit: Duration?
    /// The description of the workload that is displayed instead of its command line.
    package var description: String?
    /// Whether this is a run of a saved task, which is supervised identically however it was started.
    package var isTask: Bool = false
    /// How long the trigger conditions must remain satisfied before the trigger fires.
    package let settleTime: Duration
    /// The executable and its arguments as raw bytes. It is empty for a lease.
    package let command: [[UInt8]]

    /// Parses and validates `arguments`, or throws the first error in them.
    package init(_ arguments: ParsedArguments, command: [[UInt8]] = []) throws(RequestError) {
        gate = try GateSpecification(arguments)
        onLoss = try arguments.parse(.onLoss) { try LossPolicy(parsing: $0, for: "--on-loss") } ?? .stop
        gracePeriod = try arguments.parse(.grace, with: Duration.init(parsing:)) ?? .defaultGrace
        blockedStatus = try arguments.blockedStatus
        maxRetries =
            try arguments.parse(.retry) { try CommandOption.retry.parseInteger($0, in: 0...1000) } ?? 0
        retryDelay = try arguments.parse(.retryDelay, with: Duration.init(parsing:)) ?? .seconds(30)
        timeLimit = try arguments.parse(.timeLimit, with: Duration.init(parsing:))
        var successStatuses: Set<Int32> = []
        try arguments.forEachOption { option, value, _ in
            guard option == .successStatus else { return }
            for text in value.split(separator: ",", omittingEmptySubsequences: false) {
                successStatuses.insert(Int32(try option.parseInteger(String(text), in: 0...255)))
            }
        }
        self.successStatuses = successStatuses
        keepsAwake = arguments.contains(.keepAwake)
        keepsOutput = arguments.contains(.keepOutput)
        notificationPolicy =
            try arguments.parse(.notify) { try NotificationPolicy(parsing: $0, for: "--notify") } ?? .never
        let isNeverStale = arguments[.stale]?.trimmed.lowercased() == "never"
        stalenessLimit = isNeverStale ? nil : try arguments.parse(.stale, with: Duration.init(parsing:))
        settleTime = try arguments.parse(.settle, with: Duration.init(parsing:)) ?? .seconds(1)
        self.command = command
        let requirements: [(option: CommandOption, isMet: Bool, message: String)] = [
            (.onLoss, gate.isSustained, "--on-loss has no effect without --while"),
            (.stale, gate.name != nil || stalenessLimit == nil, "--stale needs a named run; add --name NAME"),
            (
                .keepOutput, gate.name != nil || notificationPolicy != .never,
                "--keep-output has no effect without --name or --notify"
            ),
            (
                .timeLimit, timeLimit != .zero,
                "a --time-limit of 0 would let nothing run; leave it out for no limit"
            ),
            (.retryDelay, arguments.contains(.retry), "--retry-delay has no effect without --retry"),
            (.settle, gate.hasTriggers, "--settle has no effect without --whenever"),
        ]
        if let unmet = requirements.first(where: { !$0.isMet && arguments.contains($0.option) }) {
            throw arguments.addLocation(to: RequestError(.conflict, unmet.message), for: unmet.option)
        }
    }

    /// Whether the run continues until the command's background jobs have exited.
    var waitsForJobs: Bool {
        isTask || gate.isSustained || timeLimit != nil || maxRetries > 0 || gate.hasTriggers
    }

    /// Whether Proviso must keep running after the command has started, for any reason other than holding locks.
    var needsSupervision: Bool {
        waitsForJobs || gate.name != nil || keepsAwake || notificationPolicy != .never
            || !successStatuses.isEmpty
    }

    /// Returns whether `status` is exit code 0 or one of `successStatuses`.
    func isSuccess(_ status: ExitStatus) -> Bool {
        if case .exited(let code) = status { code == 0 || successStatuses.contains(code) } else { false }
    }

    var backoff: Backoff { .exponential(from: retryDelay).capped(at: max(retryDelay, .seconds(3600))) }

    /// The text that a prompt displays: `description`, or else the shell-quoted command line.
    package var purpose: String? {
        guard description == nil, !command.isEmpty else { return description }
        let arguments = command.map { String(decoding: $0, as: UTF8.self).shellQuoted.controlEscaped }
        return arguments.joined(separator: " ").truncatingMiddle(to: 1000)
    }
}

extension ParsedArguments {
    /// The value of `--blocked-status`, which applies even if other arguments are invalid.
    package var blockedStatus: Int32? {
        get throws(RequestError) {
            try parse(.blockedStatus) { Int32(try CommandOption.blockedStatus.parseInteger($0, in: 0...255)) }
        }
    }
}

extension CommandOption {
    fileprivate func parseInteger(_ text: String, in range: ClosedRange<Int>) throws(RequestError) -> Int {
        guard let number = Int(text.trimmed), range.contains(number) else {
            let bounds = "from \(range.lowerBound) to \(range.upperBound)"
            throw RequestError("--\(name) must be a number \(bounds), not \(text.quoted)")
        }
        return number
    }
}
