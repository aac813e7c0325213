import FoundationEssentials
import ProvisoDBus
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTaskProtocol
import ProvisoTasks

extension TaskInterface {
    static let members: [InterfaceMember] = [
        .method("List", out: ["tasks": "a(ssssxx)"]),
        .method("Start", in: ["name": "s"], out: ["state": "s", "status": "i", "message": "s"]),
        .method("Cancel", in: ["name": "s"], out: ["found": "b"]),
        .method("Log", in: ["name": "s"], out: ["records": "as", "output": "ay"]),
        .signal("Progress", ["name": "s", "kind": "s", "text": "s"]),
        .signal("Output", ["name": "s", "pipe": "h"]),
    ]
    static let signatures: [String: String] = members.inputSignatures
}

/// Implements `org.proviso.Tasks1` on the system bus, through which users start system tasks. Each run executes in its
/// own systemd unit, never in this process.
package actor TaskService {
    private let context: RunContext
    private let lifetime: ServiceLifetime
    private var startRequests: [StartRequest] = []

    /// Creates a service that stops after `idleTimeout` without a request, or never if it is `nil`.
    package init(context: RunContext, idleTimeout: Duration?) throws {
        // Cache the executable's path before an upgrade can replace the file.
        _ = try CurrentExecutable.path()
        self.context = context
        lifetime = try ServiceLifetime(of: TaskInterface.name, on: .system, idleTimeout: idleTimeout)
    }

    private var connection: DBusConnection { lifetime.connection }

    /// Serves calls until the idle timeout expires or the task is cancelled. Throws if the bus connection is lost.
    package func run() async throws {
        let limiter = CallLimiter(lifetime, serve: serve)
        try await lifetime.serve(
            connection.calls(to: TaskInterface.path, signatures: Set(TaskInterface.signatures.values)),
            accept: { await limiter.accept($0) }, shutDown: { await limiter.close() })
    }

    /// Replies to `call`. An error that is not part of the interface is reported as `Failed`.
    private func serve(_ call: DBusMessage, for uid: UInt32) async {
        let caller = TaskAuthorizer(
            busName: call.sender ?? "", uid: uid, allowsInteraction: call.allowsInteractiveAuthorization)
        do {
            connection.answer(call, with: .success(try await executeMethod(call, from: caller)))
        } catch {
            let interfaceErrors: [DBusError.Name] = [
                .unknownTask, .noAgent, .interactiveAuthorizationRequired, .unknownMethod, .invalidArguments,
            ]
            let failure =
                switch error {
                case is CancellationError: DBusError.serviceIsStopping
                case is StartDeniedError: DBusError(.accessDenied, "\(error)")
                case let error as DBusError where interfaceErrors.contains(error.name): error
                default: DBusError(.failed, "\(error)")
                }
            connection.answer(call, with: .failure(failure))
        }
    }

    private func executeMethod(_ call: DBusMessage, from caller: TaskAuthorizer) async throws -> [DBusValue] {
        if call.member == "Introspect" {
            return [TaskInterface.members.makeIntrospection(of: TaskInterface.name)]
        }
        try call.validateMethod(of: TaskInterface.name, among: TaskInterface.signatures)
        if call.member == "List" { return [.array(of: "(ssssxx)", try await listTasks().map(\.dbusValue))] }
        let name = try TaskAuthorizer.parseTaskName(call.arguments.decode(at: 0))
        switch call.member {
        case "Start":
            let task = try caller.loadTask(named: name)
            return try await withCancellationOnDisconnect(caller) {
                try await self.start(task, for: caller).dbusValues
            }
        case "Cancel":
            return try await withCancellationOnDisconnect(caller) {
                [.bool(try await self.cancel(name, for: caller))]
            }
        default: return try readLog(of: caller.loadTask(named: name), for: caller)
        }
    }

    /// Runs `body`, and cancels it if `caller` disconnects from the bus.
    private func withCancellationOnDisconnect(
        _ caller: TaskAuthorizer, _ body: @escaping @Sendable () async throws -> [DBusValue]
    ) async throws -> [DBusValue] {
        let operation = Task(operation: body)
        let disconnectMonitor = Task {
            try? await connection.waitForDeparture(of: caller.busName)
            operation.cancel()
        }
        defer { disconnectMonitor.cancel() }
        return try await withTaskCancellationHandler {
            try await operation.value
        } onCancel: {
            operation.cancel()
        }
    }

    /// Returns a listing of each valid task that has `allow`.
    private func listTasks() async throws -> [TaskListing] {
        let store = try TaskStore(in: context)
        var listings: [TaskListing] = []
        for name in try store.names {
            guard let task = try? store.load(TaskName(name)), let allowed = task.allowedUsers else {
                continue
            }
            listings.append(TaskListing(await TaskStatus(of: task, in: context), allowed: allowed))
        }
        return listings
    }

    private func start(_ task: SavedTask, for caller: TaskAuthorizer) async throws -> RunResult {
        let request = StartRequest(task, for: caller, on: connection, in: context)
        startRequests.append(request)
        defer { startRequests.removeAll { $0 === request } }
        return try await request.run()
    }

    /// Implements `Cancel`, and returns whether there was anything to cancel.
    ///
    /// If the calling connection has a pending `Start`, only that request is cancelled. Otherwise, the user's requests
    /// and runs are cancelled, even if the task file is now missing or invalid. Cancelling another user's run requires
    /// authorization.
    private func cancel(_ task: TaskName, for caller: TaskAuthorizer) async throws -> Bool {
        let userRequests = startRequests.filter { $0.task.name == task && $0.caller.uid == caller.uid }
        let connectionRequests = userRequests.filter { $0.caller.busName == caller.busName }
        for request in connectionRequests.isEmpty ? userRequests : connectionRequests {
            try await request.cancel()
        }
        guard connectionRequests.isEmpty else { return true }
        let store = try context.runStore()
        let name = task.resourceName
        if try await store.cancelRuns(named: name, startedBy: caller.uid) || !userRequests.isEmpty {
            return true
        }
        let savedTask = try caller.loadTask(named: task)
        guard try store.isInProgress(name) else { return false }
        try await caller.requireAuthorization(to: .cancel, savedTask)
        return try await store.cancelRuns(named: name)
    }

    /// Implements `Log`: returns the caller's runs, or all runs for root, and the stored output. For other users, a
    /// record is redacted unless the task had `show-output` when it ran and still has it.
    private func readLog(of task: SavedTask, for caller: TaskAuthorizer) throws -> [DBusValue] {
        let store = try context.runStore()
        let name = task.name.resourceName
        let canReadOutput = caller.canReadOutput(of: task)
        let runs =
            try store.pastRuns(named: name).compactMap { try? $0.get() } + store.activeRuns(named: name)
        let records = try runs.filter { caller.isRoot || $0.starter?.uid == caller.uid }.map { run in
            let isUnredacted = caller.isRoot || (canReadOutput && run.starter?.seesOutput == true)
            let record = isUnredacted ? run : Redactor(context.registry).redact(run)
            return String(decoding: try JSONEncoder.proviso.encode(record), as: UTF8.self)
        }
        let output = canReadOutput ? try store.output(of: name, for: caller.isRoot ? nil : caller.uid) : nil
        return [.strings(records), .array(of: "y", (output ?? []).map(DBusValue.byte))]
    }
}
