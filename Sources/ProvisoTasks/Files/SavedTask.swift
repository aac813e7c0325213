import FoundationEssentials
@_spi(Providers) import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// A task definition: a name and a parsed task file.
package struct SavedTask: Sendable {
    /// The delay between a missed occurrence and its report, for a scheduled task without a `stale` setting.
    private static let defaultStalenessLimit: Duration = .seconds(3 * 86_400)

    package let name: TaskName
    package let file: TaskFile
    /// The non-root users who may start this system task, or `nil` if the file has no `allow` setting.
    package private(set) var allowedUsers: AllowedUsers?

    /// Creates a task from `file` without accessing the file system or a provider.
    ///
    /// - Throws: A `RequestError` for the first missing, duplicate or invalid setting.
    package init(_ name: TaskName, _ file: TaskFile, in scope: RuntimeScope) throws {
        self.name = name
        self.file = file
        guard file[.run] != nil else {
            throw RequestError(
                .missingValue,
                "\(file.path.controlEscaped) has no 'run' setting; add a line such as 'run ./backup'")
        }
        for option in [CommandOption.run, .every, .directory, .allow] {
            if let duplicate = file.settings.filter({ $0.option == option }).dropFirst().first {
                throw file.wrapError(
                    RequestError(.conflict, "\(option.name) is given twice; keep one"), on: duplicate.line)
            }
        }
        if scope == .user, let setting = file[.allow] ?? file[.showOutput] {
            let message =
                "\(setting.option.name) is only for system tasks, which 'sudo proviso task add --system' creates"
            throw file.wrapError(RequestError(.conflict, message), on: setting.line)
        }
        if let setting = file[.allow] {
            do { allowedUsers = try AllowedUsers(parsing: setting.value, for: "allow") } catch {
                throw file.wrapError(
                    error, on: setting.line, remedy: "a polkit rule can name a user or a group")
            }
        }
        _ = try makePlan(withTriggers: true)
    }

    package var description: String? { file[.description]?.value }
    package var hasTriggers: Bool { file[.whenever] != nil || file[.wheneverNot] != nil }
    /// Whether the task has a schedule or a trigger, which starts it when it is enabled.
    package var isAutomatic: Bool { file[.every] != nil || hasTriggers }
    package var showsOutput: Bool { file[.showOutput] != nil }

    /// The `every` setting as a systemd `OnCalendar=` expression, or `nil` if it is not set.
    package var calendar: String? {
        get throws(RequestError) {
            guard let every = file[.every] else { return nil }
            do { return try Schedule.calendar(for: every.value) } catch {
                throw file.wrapError(error, on: every.line)
            }
        }
    }

    /// Builds the task's run plan, which implies `--name`, `--lock`, `--keep-output` and `--notify failure`.
    ///
    /// - Parameter withTriggers: If true, `whenever` settings remain triggers. If false, they become ordinary
    ///   conditions and `settle` is ignored.
    package func makePlan(withTriggers: Bool = false) throws(RequestError) -> RunPlan {
        let replacements: [CommandOption: CommandOption] =
            withTriggers ? [:] : [.whenever: .if, .wheneverNot: .unless]
        var options = [
            (option: CommandOption.name, value: name.description), (.keepOutput, ""), (.notify, "failure"),
        ]
        var locations: [Int: FileLocation] = [:]
        for setting in file.settings where withTriggers || setting.option != .settle {
            locations[options.count] = file.location(of: setting.line)
            options.append((replacements[setting.option] ?? setting.option, setting.value))
        }
        var plan = try RunPlan(
            ParsedArguments(options + [(.lock, name.description)], locations: locations),
            command: ["/bin/sh", "-c", "--", file[.run]?.value ?? ""].map { Array($0.utf8) })
        plan.description = description
        plan.isTask = true
        return plan
    }

    /// Builds the configuration input of the ``TaskStateMachine``. `isEnabled` is whether the task's units are
    /// installed.
    package func makeRules(isEnabled: Bool) throws(RequestError) -> TaskRules {
        let plan = try makePlan()
        var rules = TaskRules()
        rules.isEnabled = isEnabled
        rules.calendar = try calendar
        rules.hasTriggers = hasTriggers
        rules.retries = plan.maxRetries
        rules.wait = file[.wait] == nil ? nil : plan.gate.wait
        if let limit = plan.stalenessLimit {
            rules.staleness = .afterLastSuccess(limit)
        } else if file[.stale] == nil, rules.calendar != nil {
            rules.staleness = .afterMissedOccurrence(Self.defaultStalenessLimit)
        }
        if rules.calendar != nil, let time = modificationTime(of: file.path) {
            rules.editTime = Date(timeIntervalSince1970: time.seconds)
        }
        return rules
    }

    /// Returns whether `other` has the same settings, ignoring comments and formatting.
    package func hasSameSettings(as other: SavedTask) -> Bool {
        file.settings.elementsEqual(other.file.settings) { $0.option == $1.option && $0.value == $1.value }
    }

    /// Validates the working directory, environment, schedule and conditions. Throws the first error, with its line
    /// number.
    package func validate(in context: RunContext) async throws {
        let environment = try await TaskEnvironment.load(of: self, in: context)
        _ = try calendar
        try await validateConditions(in: context.with(workingDirectory: environment.directory))
    }

    /// Validates the conditions. Throws the first error, with its line number.
    package func validateConditions(in context: RunContext) async throws {
        try await makePlan(withTriggers: true).gate.validate(in: context, for: .caller)
    }
}
