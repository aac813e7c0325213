import FoundationEssentials
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// The units that all tasks share: the resume service, the notification path and service units, and the transient
/// wakeup timers for staleness checks.
package struct SharedUnits: Sendable {
    private static let wakeupPrefix: String = "proviso-wakeup-"

    private let context: RunContext
    private let directory: UnitDirectory
    private let spool: NotificationSpool

    package init(in context: RunContext) throws {
        self.context = context
        directory = try UnitDirectory(in: context)
        spool = try NotificationSpool(in: context.directories)
    }

    /// The contents of the non-transient units, by unit name.
    private var unitFiles: [String: String] {
        directory.templates.sharedUnits(spoolDirectory: spool.directory)
    }

    /// Installs the units if they are missing or outdated. Returns `false` if that is required but systemd is not
    /// running.
    package func installIfNeeded() async throws -> Bool {
        guard !directory.outdatedUnits(unitFiles).isEmpty else { return true }
        guard await directory.manager.isRunning else { return false }
        try await directory.withLock { try await install(alongWith: []) }
        return true
    }

    /// Starts the notification service directly, because the user may have stopped the path unit that activates it.
    package func startNotificationListener() async {
        try? await directory.manager.start(UnitTemplates.notificationService)
    }

    /// Ensures that a transient timer checks all tasks at `time` or earlier. That check schedules the next wakeup.
    ///
    /// Each timer's name contains its Unix time, so concurrent callers need no lock.
    package func scheduleWakeup(at time: Date) async throws {
        let now = Date().timeIntervalSince1970
        let unixTime = Int(max(time.timeIntervalSince1970, now).rounded(.down)) + 1
        let transientUnits = (try? Directory.list(context.directories.transientUnits)) ?? []
        let timers = transientUnits.filter { $0.hasPrefix(Self.wakeupPrefix) && $0.hasSuffix(".timer") }
        let times = timers.compactMap { Int($0.dropFirst(Self.wakeupPrefix.count).prefix(while: \.isNumber)) }
        let isScheduled = times.contains { Double($0) > now && $0 <= unixTime }
        guard !isScheduled, try await installIfNeeded() else { return }
        let calendar = Date(timeIntervalSince1970: Double(unixTime)).text(as: "%F %T UTC", isLocal: false)
        // `OnCalendar=` includes time in suspend, but never elapses if its time has passed when the timer starts.
        let delay = unixTime - Int(now)
        var arguments = [
            "--unit=\(Self.wakeupPrefix)\(unixTime)", "--description=Check Proviso's tasks for staleness",
            "--on-calendar=\(calendar)", "--timer-property=AccuracySec=1s",
        ]
        if Double(delay) < TaskStateMachine.latenessThreshold { arguments.append("--on-active=\(delay + 1)") }
        arguments += context.directories.overrides.map { "--setenv=\($0.name)=\($0.value)" }
        arguments += ["--", try CurrentExecutable.path()]
        arguments += [UnitSubcommand.dispatch.rawValue, DispatchReason.wakeup.rawValue]
        if context.scope == .system { arguments.append("--system") }
        try await directory.manager.runTransient(arguments)
    }

    /// Writes and enables the shared units, and enables `additionalUnits` in the same `daemon-reload`. The caller must
    /// hold the unit directory's lock.
    func install(alongWith additionalUnits: [String]) async throws {
        try Directory.create(spool.directory)
        try directory.write(directory.outdatedUnits(unitFiles))
        try await directory.manager.runSystemctl(
            ["enable", UnitTemplates.notificationPath, UnitTemplates.resumeService] + additionalUnits)
        try await directory.manager.runSystemctl("start", "--no-block", UnitTemplates.notificationPath)
    }

    /// Removes the shared units if no task or spooled notification remains. The caller must hold the unit directory's
    /// lock.
    func removeUnused() async throws {
        guard try directory.taskNames.isEmpty, try TaskStore(in: context).names.isEmpty,
            try Directory.list(spool.directory).isEmpty
        else { return }
        if directory.contains(UnitTemplates.resumeService) {
            try? await directory.manager.runSystemctl("stop", Self.wakeupPrefix + "*")
        }
        try await directory.remove(unitFiles.keys.sorted())
    }
}
