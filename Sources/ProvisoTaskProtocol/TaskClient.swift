import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoPolkit
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// A D-Bus client of the system service, `org.proviso.Tasks1`.
package struct TaskClient: Sendable {
    private let object: RemoteObject = DBusService(
        TaskInterface.name, on: .system, title: "Proviso's system service",
        remedy: "install Proviso as root, with 'sudo make install' or from its package"
    ).object(TaskInterface.path, interface: TaskInterface.name)

    package init() {}

    /// Returns whether `error` is the service's `UnknownTask` D-Bus error.
    package static func isUnknownTask(_ error: any Error) -> Bool {
        (error as? DBusError)?.name == .unknownTask
    }

    package func listTasks() async throws -> [TaskListing] { try await call("List").decode(at: 0) }

    /// Returns the listing of the task `name`, or throws if it does not exist or the user may not use it.
    package func fetchListing(of name: TaskName) async throws -> TaskListing {
        let listings = try await listTasks()
        if let listing = listings.first(where: { $0.name == name.description }) { return listing }
        let hint = name.description.suggestion(from: listings.map(\.name))
        throw RequestError(
            .unknownName, "there is no system task \(name.description.quoted) that you may use\(hint)")
    }

    /// Calls `Log`, and returns the user's runs of `task`, oldest first, and the latest output that the user may read.
    package func fetchLog(of task: TaskName) async throws -> (runs: [RunRecord], output: [UInt8]) {
        let reply = try await call("Log", task)
        let records: [String] = try reply.decode(at: 0)
        return try (records.map { try JSONDecoder.read(from: $0.utf8) }, reply.decode(at: 1))
    }

    /// Calls `Cancel`, and waits for the run to end. Returns `false` if there was no run to cancel.
    package func cancel(_ task: TaskName) async throws -> Bool {
        try await callWithAuthorization("Cancel", task).decode(at: 0)
    }

    /// Starts `task` and waits for its result. The first SIGINT or SIGTERM cancels the run, and a second stops waiting
    /// for the cancellation.
    ///
    /// If this process terminates in any other way, the service cancels the request, unless the command has already
    /// started.
    ///
    /// - Returns: `result`, which is `nil` after a signal, and `status`, the exit status for this process.
    package func startAndWait(
        _ task: TaskName, onProgress: @escaping @Sendable (ProgressMessage) -> Void
    ) async throws -> (result: RunResult?, status: ExitStatus) {
        let receivedSignal = Promise<Int32>()
        let request = Task { try await start(task, onProgress: onProgress) }
        try Signals.handle([SIGINT, SIGTERM].filter { !Signals.isIgnored($0) }) { info in
            guard receivedSignal.current == nil else { return request.cancel() }
            receivedSignal.fulfill(info.signal)
            Task {
                // This connection's own `Start` call is cancelled without interactive authorization.
                do {
                    if try await call("Cancel", task, timeout: nil).decode(at: 0, as: Bool.self) { return }
                } catch {
                    onProgress(ProgressMessage(.note, "the run may continue: \(error)"))
                }
                request.cancel()
            }
        }
        let result = await request.result
        if let signal = receivedSignal.current { return (nil, .killed(signal: signal)) }
        return try (result.get(), .exited(result.get().status))
    }

    /// Calls `Start`, and waits for the run's result. `Progress` signals are passed to `onProgress`, and the pipe from
    /// an `Output` signal is copied to stdout.
    private func start(_ task: TaskName, onProgress: @escaping @Sendable (ProgressMessage) -> Void)
        async throws -> RunResult
    {
        let events = try await object.events()
        let listener = Task {
            var relay: OutputRelay?
            for await case .signal(let signal) in events
            where signal.arguments.first == .string(task.description) {
                if case .descriptor(let pipe) = signal.arguments.last {
                    relay = OutputRelay(pipe)
                } else if let kind = try ProgressMessage.Kind(rawValue: signal.arguments.decode(at: 1)) {
                    onProgress(ProgressMessage(kind, try signal.arguments.decode(at: 2)))
                }
            }
            return relay
        }
        defer { listener.cancel() }
        let result: RunResult
        do {
            result = try RunResult(values: await callWithAuthorization("Start", task))
        } catch let error as DBusError where error.name == .noReply {
            throw ProvisoError(
                .disconnected,
                "the system service disconnected without replying; a command that has started continues, and 'proviso status --system' shows it"
            )
        }
        // D-Bus preserves message order, so every signal sent before the reply is already buffered in `events`.
        listener.cancel()
        do { try await listener.value?.finish() } catch { onProgress(ProgressMessage(.note, "\(error)")) }
        return result
    }

    /// Calls `method` with interactive authorization. If polkit has no authentication agent for this process and the
    /// process is in the foreground of a terminal, retries with `pkttyagent`.
    private func callWithAuthorization(_ method: String, _ task: TaskName) async throws -> [DBusValue] {
        do {
            return try await call(method, task, isInteractive: true, timeout: nil)
        } catch let error as DBusError where error.name == .noAgent && Subject.current.isAtOurTerminal {
            return try await TTYAuthenticationAgent.run(for: .current) {
                try await call(method, task, isInteractive: true, timeout: nil)
            }
        }
    }

    /// Calls `method` on the service. A `Stopping` error, as during an idle exit, is retried up to `retries` times, and
    /// D-Bus activation then starts a new instance.
    private func call(
        _ method: String, _ task: TaskName? = nil, isInteractive: Bool = false,
        timeout: Duration? = DBusConnection.defaultTimeout, retries: Int = 2
    ) async throws -> [DBusValue] {
        var message = object.message(method, task.map { [.string($0.description)] } ?? [])
        message.allowsInteractiveAuthorization = isInteractive
        do {
            return try await object.service.bus.connection().call(message, timeout: timeout)
        } catch let error as DBusError where error.name == .stopping && retries > 0 {
            try await OperationClock.system.sleep(for: .milliseconds(100))
            return try await call(
                method, task, isInteractive: isInteractive, timeout: timeout, retries: retries - 1)
        } catch let error as DBusError where error.isServiceMissing {
            // Rethrows `error` with the service's title and remedy.
            return try await object.service.withErrorContext { throw error }
        }
    }
}
