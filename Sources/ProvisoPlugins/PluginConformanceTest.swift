@_spi(Providers) import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem

/// The conformance test behind `proviso plugin test`. It invokes a plugin as a run does, but never prompts and does not
/// run the `prepare` step.
package struct PluginConformanceTest {
    /// The severity of a check's result. The raw value is printed in the report.
    package enum Severity: String, Sendable {
        case ok
        /// The plugin conforms, but its author should review the result.
        case note
        case failed
    }

    /// The result of one check, which is one row of the report.
    package struct CheckResult: Sendable {
        package let checkName: String
        package let severity: Severity
        package let message: String
    }

    /// How long the plugin's `watch` is left running.
    private static let watchObservationPeriod: Duration = .milliseconds(900)
    /// The number of change events in `watchObservationPeriod` at which the check fails. A subprocess that prints
    /// continuously produces ten per second.
    private static let eventCountLimit: Int = 7

    package private(set) var results: [CheckResult] = []
    private var request: ConditionRequest
    private let clock: OperationClock = .system

    /// Runs the checks and stores them in `results`. Throws if `request` is invalid, which is not a failure of the
    /// plugin.
    package init(_ request: ConditionRequest, plugins: InstalledPlugins) async throws {
        self.request = request
        var checkName = "trust"
        do {
            guard let file = try plugins.findPlugin(named: request.name) else {
                throw RequestError(
                    .unknownName,
                    "there is no plugin \(request.name.quoted)\(request.name.suggestion(from: plugins.names())); install it in \(StandardDirectories(scope: .user).plugins[0].controlEscaped), or give its path"
                )
            }
            for path in [file.path, try file.manifestPath()].compactMap(\.self) {
                try PluginFile.validatePermissions(of: path)
            }
            recordResult(checkName, .ok, "no other user can modify \(file.path)")
            checkName = "manifest"
            var provider = try await plugins.loadProvider(file, for: request)
            if request.argument.isEmpty, let example = provider.description.example {
                self.request.argument = example
                provider = try await plugins.loadProvider(file, for: self.request)
            }
            recordResult(checkName, .ok, "\(provider.description.usage): \(provider.description.help)")
            try provider.description.validate(self.request)
            let condition = try provider.makeCondition(self.request)
            if let plugin = provider as? Plugin {
                try await testPlugin(plugin)
            } else {
                await testPropertyCondition(condition)
            }
        } catch let error as PluginError {
            recordResult(checkName, .failed, error.description)
        }
    }

    private mutating func recordResult(_ checkName: String, _ severity: Severity, _ message: String) {
        results.append(CheckResult(checkName: checkName, severity: severity, message: message))
    }

    private mutating func recordVerdict(_ verdict: Verdict, _ severity: Severity = .ok) {
        recordResult("verdict", severity, "\(request.word) is \(verdict)")
    }

    /// Records the time since `start`. Reaching `timeout` is a failure, and exceeding half of it is a note.
    private mutating func recordDuration(since start: Duration, timeout: Duration) {
        let elapsed = clock.now - start
        recordResult(
            "time", elapsed >= timeout ? .failed : elapsed > timeout / 2 ? .note : .ok,
            "it took \(max(elapsed, .milliseconds(1)).text), and may take \(timeout.text)")
    }

    /// Checks the verdict, duration, orphaned processes and `watch` of an executable plugin or native module.
    private mutating func testPlugin(_ plugin: Plugin) async throws {
        let call = PluginCall(function: .evaluate, request: request, subject: .current)
        let start = clock.now
        var orphanError: OrphanedProcessesError?
        do {
            let reply = try await plugin.runner.invoke(call, timeout: plugin.timeout, clock: clock)
            // A verdict of unknown conforms if the plugin gives a reason.
            do {
                recordVerdict(try reply.makeVerdict(path: plugin.path, call: call))
            } catch let error as PluginError {
                recordVerdict(Verdict(error), reply.text == nil ? .failed : .note)
            }
        } catch let error as OrphanedProcessesError {
            orphanError = error
        } catch  where !(error is RequestError) {
            recordVerdict(.unknown("it \(error)"), .failed)
        }
        recordDuration(since: start, timeout: plugin.timeout)
        recordResult(
            "leftovers", orphanError == nil ? .ok : .failed,
            orphanError.map { "it \($0)" } ?? "it left no process behind")
        guard plugin.hasWatch else {
            return recordResult(
                "watch", .ok, "it has no watch, so it is polled every \(plugin.pollInterval.text)")
        }
        await testWatch(of: plugin)
    }

    private mutating func testWatch(of plugin: Plugin) async {
        let call = PluginCall(function: .watch, request: request, subject: .current)
        let eventCount = Locked(0)
        do {
            try await clock.limit(to: Self.watchObservationPeriod) {
                for await _ in try await plugin.runner.watch(call) { eventCount.withLock { $0 += 1 } }
                try Task.checkCancellation()
            }
            // The stream finished early. Invoke `watch` again to get its status.
            let reply = try await plugin.runner.invoke(
                call, timeout: Self.watchObservationPeriod * 2, clock: clock)
            guard reply.status == 0, !(plugin.runner is ExecutablePlugin) else {
                return recordResult(
                    "watch", .failed,
                    "it exited with status \(reply.status)\(reply.text.map { " (\($0))" } ?? ""), but must run until it is terminated"
                )
            }
            recordResult(
                "watch", .ok, "it has no change events, so it is polled every \(plugin.pollInterval.text)")
        } catch is TimeoutError {
            switch eventCount.current {
            case 0:
                recordResult(
                    "watch", .note,
                    "it keeps running, but has printed nothing; make sure that it flushes each line")
            case ..<Self.eventCountLimit:
                recordResult("watch", .ok, "it keeps running, and has emitted a change event")
            default:
                recordResult("watch", .failed, "it emits events continuously; emit one only on a change")
            }
        } catch {
            recordResult("watch", .failed, "it \(error)")
        }
    }

    private mutating func testPropertyCondition(_ condition: any OperationCondition) async {
        let context = ConditionContext(clock: clock)
        let start = clock.now
        do { recordVerdict(try await condition.evaluate(context)) } catch {
            recordVerdict(Verdict(error), (error as? DBusError)?.isServiceMissing == true ? .note : .failed)
        }
        recordDuration(since: start, timeout: DBusConnection.defaultTimeout)
        recordResult("leftovers", .ok, "it runs no process")
        do {
            let isPolled = try await condition.changes(context) == nil
            let pollMessage = "it is read every \(condition.pollInterval.text) while a run waits"
            recordResult("watch", .ok, isPolled ? pollMessage : "it follows the property's signal")
        } catch {
            recordResult("watch", .failed, "\(error)")
        }
    }
}
