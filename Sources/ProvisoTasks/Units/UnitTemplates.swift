@_spi(Providers) import Proviso
import ProvisoDBus
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// The hidden subcommands that units execute. Installed unit files contain the raw values, so those must not change.
package enum UnitSubcommand: String, Sendable {
    /// Performs a task's due run.
    case service = "from-service"
    /// Sends a ``TaskEvent`` to one task, or to all.
    case dispatch = "dispatch"
    /// Watches a task's triggers.
    case trigger = "from-trigger"
    /// Performs a run of a system task that a user has started.
    case request = "from-request"
    /// Shows the spooled notifications.
    case notifications = "show-notices"
    /// Executed by the timer units that version 0.2.0 generated.
    case version1Timer = "from-timer"
}

/// Why ``UnitSubcommand/dispatch`` is called. It is that subcommand's first operand.
package enum DispatchReason: String, CaseIterable, Sendable {
    case timer
    case login
    case stopped
    case wakeup

    package var event: TaskEvent {
        switch self {
        case .timer: .timerElapsed
        case .login: .login
        case .stopped: .serviceStopped
        case .wakeup: .check
        }
    }
}

/// Generates the text of Proviso's systemd units.
package struct UnitTemplates: Sendable {
    /// The unit that resumes all tasks at login or boot.
    static let resumeService: String = "proviso-resume.service"
    static let notificationPath: String = "proviso-notices.path"
    static let notificationService: String = "proviso-notices.service"
    /// The margin that `TimeoutStopSec=` adds to the command's grace period. It equals systemd's default stop timeout.
    private static let stopMargin: Duration = .seconds(90)
    /// The exit codes for unmet, lost and refused conditions, which systemd must not treat as failures.
    private static let successStatuses: [Int32] = [ExitCode.unmet, .lost, .refused].map(\.rawValue)

    /// The properties of every service that runs a command, in unit file syntax and as D-Bus values.
    ///
    /// With `KillMode=mixed`, systemd sends `SIGTERM` only to Proviso, which then stops the command.
    static let supervisionProperties: [(key: String, text: String, value: DBusValue)] = [
        (
            "SuccessExitStatus", successStatuses.map(String.init).joined(separator: " "),
            .structure([.array(of: "i", successStatuses.map(DBusValue.int32)), .array(of: "i", [])])
        ),
        ("KillMode", "mixed", .string("mixed")), ("Delegate", "yes", .bool(true)),
        ("OOMPolicy", "continue", .string("continue")), ("IgnoreSIGPIPE", "no", .bool(false)),
    ]

    private let scope: RuntimeScope
    private let directories: StandardDirectories
    private let program: String

    /// Creates a generator for units in `scope` that run the executable at `program`.
    package init(scope: RuntimeScope, directories: StandardDirectories, program: String) {
        self.scope = scope
        self.directories = directories
        self.program = program
    }

    /// The target that is reached at boot, or at login.
    var startupTarget: String { scope == .system ? "multi-user.target" : "default.target" }

    /// Returns the `TimeoutStopSec=` value for a command with the grace period `grace`.
    static func stopTimeout(grace: Duration) -> Duration { grace + stopMargin }

    /// Returns the contents of the units of `task`, by unit name. They omit the command and the task's variables.
    package func units(of task: SavedTask) throws -> [String: String] {
        guard task.isAutomatic else { return [:] }
        let names = TaskUnitNames(name: task.name)
        let operand = task.name.description
        // System units are world-readable, so the description of a root-only task is omitted.
        let summary = scope == .user || task.allowedUsers != nil ? task.description : nil
        let description =
            "Proviso task \(operand)"
            + (summary.map { " (\($0.controlEscaped.truncatingMiddle(to: 200)))" } ?? "")
        let stopTimeout = Self.stopTimeout(grace: try task.makePlan().gracePeriod).components.seconds
        var units = [
            names.service: makeService(
                description, commandLine(.service, operand),
                Self.supervisionProperties.map { "\($0.key)=\($0.text)" } + [
                    "ExecStopPost=-\(commandLine(.dispatch, DispatchReason.stopped.rawValue, operand))",
                    "TimeoutStopSec=\(stopTimeout)",
                ])
        ]
        if let calendar = try task.calendar {
            units[names.timerService] = makeService(
                "Timer of \(description)", type: "oneshot", after: Self.resumeService,
                commandLine(.dispatch, DispatchReason.timer.rawValue, operand))
            units[names.timer] = makeUnit(
                description, wantedBy: "timers.target",
                [
                    "[Timer]", "OnCalendar=\(calendar)", "Unit=\(names.timerService)", "Persistent=true",
                    "AccuracySec=1s",
                ])
        }
        if task.hasTriggers {
            units[names.trigger] = makeService(
                "Trigger of \(description)", after: Self.resumeService, wantedBy: startupTarget,
                commandLine(.trigger, operand), ["Restart=always", "RestartSec=5"])
        }
        return units
    }

    /// Returns the contents of the shared units, by unit name: the service that resumes all tasks, and the path and
    /// service units that show the notifications in `spoolDirectory`.
    ///
    /// The resume service runs `udevadm settle`, and timer and trigger services are ordered after it. Until its drivers
    /// are loaded, a laptop appears to have no battery, so `ac-power` would be satisfied.
    package func sharedUnits(spoolDirectory: String) -> [String: String] {
        let description = "Notifications of Proviso's tasks"
        return [
            Self.resumeService: makeService(
                "Resume Proviso's tasks that are due", type: "oneshot", wantedBy: startupTarget,
                commandLine(.dispatch, DispatchReason.login.rawValue), ["ExecStartPre=-udevadm settle"]),
            Self.notificationService: makeService(description, commandLine(.notifications)),
            Self.notificationPath: makeUnit(
                description, wantedBy: startupTarget,
                ["[Path]", "DirectoryNotEmpty=\(spoolDirectory.replacing("%", with: "%%"))"]),
        ]
    }

    private func makeService(
        _ description: String, type: String = "exec", after: String? = nil, wantedBy: String? = nil,
        _ command: String, _ settings: [String] = []
    ) -> String {
        let variables = directories.overrides.map { "Environment=\"\($0.name)=\(Self.escaped($0.value))\"" }
        return makeUnit(
            description, after: after, wantedBy: wantedBy,
            ["[Service]", "Type=\(type)", "ExecStart=\(command)"] + settings + variables)
    }

    /// Returns a unit file that consists of the common `[Unit]` section, `section` and an optional `[Install]` section.
    ///
    /// `ConditionFileIsExecutable=` makes the unit a no-op once Proviso is uninstalled. The start rate limit is
    /// disabled, because a task may start every second and limits its own restarts.
    private func makeUnit(_ description: String, after: String? = nil, wantedBy: String?, _ section: [String])
        -> String
    {
        let header =
            [
                "# Proviso writes this file. Change the task, not this.", "[Unit]",
                "ConditionFileIsExecutable=\(program.replacing("%", with: "%%"))",
                "Description=\(description.replacing("%", with: "%%"))", "StartLimitIntervalSec=0",
            ] + (after.map { ["After=\($0)"] } ?? [])
        let install = wantedBy.map { ["", "[Install]", "WantedBy=\($0)"] } ?? []
        return (header + [""] + section + install).joined(separator: "\n") + "\n"
    }

    /// Returns an `Exec*=` command line. The `:` prefix disables systemd's environment variable substitution.
    private func commandLine(_ subcommand: UnitSubcommand, _ operands: String...) -> String {
        ([":\"\(Self.escaped(program))\"", subcommand.rawValue] + operands).joined(separator: " ")
            + scope.flag
    }

    /// Escapes `text` for a double-quoted value in a unit file, including `%` specifiers.
    private static func escaped(_ text: String) -> String {
        text.map { ["%": "%%", "\\": "\\\\", "\"": "\\\"", "\n": "\\n"][$0] ?? String($0) }.joined()
    }
}

/// The names of one task's units.
struct TaskUnitNames: Sendable {
    private static let prefixes: [String] = ["proviso-task-", "proviso-timer-", "proviso-trigger-"]

    let name: TaskName

    /// The service that performs the due run. A manual `systemctl start` of it makes the task due.
    var service: String { "proviso-task-\(name).service" }
    var timer: String { "proviso-task-\(name).timer" }
    /// The service that the timer activates. It makes the task due if an occurrence has passed.
    var timerService: String { "proviso-timer-\(name).service" }
    var trigger: String { "proviso-trigger-\(name).service" }
    var all: [String] { [timer, timerService, trigger, service] }

    /// Returns the name of the task that owns `unit`, or `nil` if it is not a task's unit.
    static func taskName(of unit: String) -> TaskName? {
        guard let prefix = prefixes.first(where: unit.hasPrefix),
            let name = try? TaskName(String(unit.dropFirst(prefix.count).prefix { $0 != "." }))
        else { return nil }
        return TaskUnitNames(name: name).all.contains(unit) ? name : nil
    }
}
