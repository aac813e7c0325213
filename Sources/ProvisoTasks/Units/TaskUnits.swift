import FoundationEssentials
@_spi(Providers) import Proviso
import ProvisoDBus
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// The systemd units of one task.
package struct TaskUnits: Sendable {
    private let name: TaskName
    private let names: TaskUnitNames
    private let context: RunContext
    private let directory: UnitDirectory

    package init(of name: TaskName, in context: RunContext) throws {
        self.name = name
        self.context = context
        names = TaskUnitNames(name)
        directory = try UnitDirectory(in: context)
    }

    private var manager: ServiceManager { directory.manager }

    package var isEnabled: Bool { [names.timer, names.trigger].contains(where: directory.contains) }

    /// Whether any unit of the task is left.
    package var exist: Bool { names.all.contains(where: directory.contains) }

    /// Whether version 0.2.0 wrote the units, which kept no task state.
    package var areVersion1: Bool {
        isEnabled
            && directory.text(of: names.service)?.contains(" \(UnitSubcommand.service.rawValue) ") != true
    }

    /// A time up to which no occurrence is owed: when the timer was written or, if version 0.2.0 wrote it, last elapsed.
    package var scheduleStart: Date? {
        let stamp = areVersion1 ? try? "\(context.directories.timerStamps())/stamp-\(names.timer)" : nil
        return (areVersion1 ? stamp.flatMap(modificationTime) : directory.modificationTime(of: names.timer))
            .map {
                Date(timeIntervalSince1970: $0.seconds)
            }
    }

    /// Whether the service that watches the task's triggers is there to do so.
    var isWatching: Bool { get async { await manager.isActive(names.trigger) } }

    /// Whether the timer is going to elapse, or has just done so.
    var isTimerRunning: Bool {
        get async {
            if await nextRun != nil { return true }
            if await manager.isActive(names.timerService) { return true }
            return await nextRun != nil
        }
    }

    package var nextRun: Date? {
        get async { directory.contains(names.timer) ? await manager.nextElapse(of: names.timer) : nil }
    }

    /// Returns whether the units have the schedule and the trigger of `task`. After an edit by hand they may not.
    func match(_ task: SavedTask) throws -> Bool {
        guard directory.contains(names.trigger) == task.hasTriggers else { return false }
        guard let calendar = try task.calendar else { return !directory.contains(names.timer) }
        return directory.text(of: names.timer)?.split(separator: "\n").contains("OnCalendar=\(calendar)")
            == true
    }

    /// Throws what would keep `task` from being enabled.
    package func check(_ task: SavedTask) async throws {
        guard task.isAutomatic else { return }
        let calendar = try task.calendar
        guard await manager.isRunning else {
            guard context.scope == .user else {
                throw RequestError(.unavailable, "system tasks need systemd, which is not running here")
            }
            guard let calendar else {
                throw RequestError(
                    .unavailable,
                    "you have no systemd here to follow a trigger; use 'proviso run --whenever' in place of a task"
                )
            }
            let line =
                "\(Schedule.crontab(for: calendar)) \(try OwnProgram.path().shellQuoted) start \(name)"
            throw RequestError(
                .unavailable,
                "you have no systemd here to keep the time; leave out --every, and put this in your crontab: \(line)"
            )
        }
        do { if let calendar { try await CalendarExpression(calendar).validate() } } catch {
            throw task.file.locate(error, on: task.file[.every]?.line ?? 0)
        }
    }

    /// Writes and starts the units that `task` needs, and removes its others. Call ``check(_:)`` first.
    ///
    /// - Returns: The timer and the trigger's service, as far as the task has them.
    package func enable(_ task: SavedTask) async throws -> [String] {
        try await directory.withLock { try await install(task) }
    }

    /// Rewrites the units of an enabled task if an edit by hand or an upgrade has outdated them.
    package func update(to task: SavedTask) async throws {
        let units = try directory.templates.units(of: task)
        // A file that has lost both keys may be in the middle of an edit, so `task list` reports that instead.
        guard !units.isEmpty, !directory.outdated(units).isEmpty || hasUnits(besides: units) else { return }
        try await check(task)
        try await directory.withLock { if isEnabled { _ = try await install(task) } }
    }

    /// Removes the units. A run that has started goes on.
    package func disable() async throws {
        try await directory.withLock { try await directory.remove(names.all, sparing: [names.service]) }
    }

    /// Removes the shared units if no task is left.
    package func removeUnusedSharedUnits() async throws {
        try await directory.withLock { try await SharedUnits(in: context).removeUnused() }
    }

    /// Queues the start of the service that performs the due run.
    package func startService() async throws { try await manager.start(names.service) }

    /// Starts one run of a system task in a transient unit, which reads `input` and writes to `output`.
    ///
    /// Standard error goes to the journal. `grace` is the task's.
    package func startOnRequest(input: FileDescriptor, output: FileDescriptor, grace: Duration) async throws {
        let program = try OwnProgram.path()
        let command = { (subcommand: UnitSubcommand, operands: [String], mayFail: Bool) -> DBusValue in
            let arguments = ["proviso", subcommand.rawValue, "--system"] + operands + [name.description]
            return .array(
                of: "(sasb)", [.structure([.string(program), .strings(arguments), .bool(mayFail)])])
        }
        try await manager.start(
            transient: ServiceManager.makeUnitName("proviso-start-\(name)", type: "service"),
            properties: [
                "Description": .string("Proviso task \(name)"),
                "ExecStart": command(.request, [], false),
                "ExecStopPost": command(.dispatch, [DispatchReason.wakeup.rawValue], true),
                "TimeoutStopUSec": .uint64(
                    UInt64(UnitTemplates.stopTimeout(grace: grace) / .microseconds(1))),
                "StandardInputFileDescriptor": .descriptor(input),
                "StandardOutputFileDescriptor": .descriptor(output),
                // If the two were the same, systemd would send the errors to the descriptor too.
                "StandardOutput": .string("null"), "StandardError": .string("journal"),
                "SyslogIdentifier": .string("proviso"),
                "CollectMode": .string("inactive-or-failed"),
            ].merging(UnitTemplates.supervision.map { ($0.key, $0.value) }) { own, _ in own })
    }

    private func hasUnits(besides units: [String: String]) -> Bool {
        names.all.contains { units[$0] == nil && directory.contains($0) }
    }

    /// A trigger's service that runs is left alone, because it watches the task's file itself.
    private func install(_ task: SavedTask) async throws -> [String] {
        let units = try directory.templates.units(of: task)
        // This process may be one of the services.
        try await directory.remove(
            names.all.filter { units[$0] == nil }, sparing: [names.service, names.timerService])
        try directory.write(directory.outdated(units))
        let entryUnits = [names.timer, names.trigger].filter(units.keys.contains)
        guard !entryUnits.isEmpty else { return [] }
        try await SharedUnits(in: context).install(alongWith: entryUnits)
        if units[names.timer] != nil { try await manager.control("restart", names.timer) }
        // It is ordered after the unit that resumes tasks, which may be this process.
        if units[names.trigger] != nil { try await manager.control("start", "--no-block", names.trigger) }
        return entryUnits
    }
}
