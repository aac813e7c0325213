@_spi(Providers) import Proviso

/// The options of a run, shared by the CLI, task files, the D-Bus service, the help text, the manual page and shell
/// completion.
extension CommandOption {
    package static let `if`: CommandOption = .init("if", .condition, "COND must hold")
    package static let unless: CommandOption = .init("unless", .condition, "COND must not hold")
    package static let or: CommandOption = .init("or", .condition, "an alternative to the previous condition")
    package static let orNot: CommandOption = .init(
        "or-not", .condition, "a negated alternative to the previous condition")
    package static let with: CommandOption = .init(
        "with", .text("KEY=VALUE"), "set an option of the previous condition or lock")
    package static let lock: CommandOption = .init(
        "lock", .text("NAME"), "hold this lock; --with slots=N admits N holders")
    package static let wait: CommandOption = .init(
        "wait", .text("DURATION|forever"), "wait for conditions and locks (a scheduled task: as needed)")
    package static let noPrompt: CommandOption = .init(
        "no-prompt", .none, "disable prompts and prepare steps")
    package static let name: CommandOption = .init(
        "name", .text("NAME"), "the run's name, for status, log, cancel and overdue")
    package static let `while`: CommandOption = .init(
        "while", .condition, "COND must hold throughout the run")
    package static let whileNot: CommandOption = .init(
        "while-not", .condition, "COND must not hold at any time in the run")
    package static let onLoss: CommandOption = .init(
        "on-loss", .choice(RunPlan.LossPolicy.allCases.map(\.rawValue)),
        "the action when a --while condition is lost (stop)")
    package static let grace: CommandOption = .init(
        "grace", .text("DURATION"),
        "the grace period between SIGTERM and SIGKILL (\(Duration.defaultGrace.text))")
    package static let blockedStatus: CommandOption = .init(
        "blocked-status", .text("N"), "exit with N whenever the gate does not open")
    package static let retry: CommandOption = .init(
        "retry", .text("N"), "retry up to N times after a failure or a lost condition")
    package static let retryDelay: CommandOption = .init(
        "retry-delay", .text("DURATION"), "the initial retry delay, which doubles up to 1h (30s)")
    package static let timeLimit: CommandOption = .init(
        "time-limit", .text("DURATION"), "stop an attempt after this run time, with status 124")
    package static let successStatus: CommandOption = .init(
        "success-status", .text("N,..."), "these exit statuses count as success too")
    package static let keepAwake: CommandOption = .init(
        "keep-awake", .none, "inhibit sleep while the command runs")
    package static let keepOutput: CommandOption = .init(
        "keep-output", .none, "keep the last 64 KiB of output, for log --output")
    package static let notify: CommandOption = .init(
        "notify", .choice(RunPlan.NotificationPolicy.allCases.map(\.rawValue)),
        "when to send a desktop notification (run: never; task: failure)")
    package static let stale: CommandOption = .init(
        "stale", .text("DURATION|never"),
        "notify, at most daily, when the name has had no success for that long")
    package static let whenever: CommandOption = .init(
        "whenever", .condition, "monitor COND, and run each time it becomes true")
    package static let wheneverNot: CommandOption = .init(
        "whenever-not", .condition, "monitor COND, and run each time it becomes false")
    package static let settle: CommandOption = .init(
        "settle", .text("DURATION"), "debounce: how long a trigger must hold before it fires (1s)")

    /// The option with the opposite polarity, such as `--unless` for `--if`, or `self` if there is none.
    var opposite: CommandOption {
        let pairs: [CommandOption: CommandOption] = [
            .if: .unless, .or: .orNot, .while: .whileNot, .whenever: .wheneverNot,
        ]
        return pairs[self] ?? pairs.first { $0.value == self }?.key ?? self
    }

    /// The options that monitor a condition, and therefore require a workload.
    package static let monitoring: [CommandOption] = [.while, .whileNot]
    /// The options that specify conditions.
    package static let conditions: [CommandOption] = [.if, .unless, .or, .orNot, .with]
    /// The options of every gate.
    package static let gate: [CommandOption] = conditions + [.lock, .wait, .noPrompt, .name]
    /// The options of a run whose workload is a lease.
    package static let lease: [CommandOption] = gate + monitoring + [.grace]
    /// The options of a run whose workload is a command.
    package static let command: [CommandOption] =
        lease + [
            .onLoss, .blockedStatus, .retry, .retryDelay, .timeLimit, .successStatus, .keepAwake, .keepOutput,
            .notify, .stale, .whenever, .wheneverNot, .settle,
        ]
}
