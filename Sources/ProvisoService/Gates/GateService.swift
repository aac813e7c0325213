import Glibc
import Proviso
import ProvisoDBus
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// Implements `org.proviso.Proviso1`, which evaluates gates and grants leases. It never runs a client's command.
package actor GateService {
    private let context: RunContext
    private let lifetime: ServiceLifetime
    private let queue: AsyncOperationQueue = AsyncOperationQueue(clock: .system)
    private var sessions: [String: GateClientSession] = [:]
    /// The most recent request ID. It starts at a random value, so that a lease ID from an earlier instance of the
    /// service is unlikely to be valid in this one.
    private var lastRequestID: UInt32 = .random(in: 0..<1 << 30)
    /// The number of file descriptors that requests can still reserve. A request that needs more is rejected, because
    /// `EMFILE` would make the verdicts of other requests unknown.
    private var availableDescriptors: Int = DescriptorLimit.raise() - 64

    /// Creates a service that stops after `idleTimeout` without a request or a lease, or never if it is `nil`.
    package init(context: RunContext, bus: Bus, idleTimeout: Duration?) throws {
        self.context = context
        lifetime = try ServiceLifetime(of: GateInterface.name, on: bus, idleTimeout: idleTimeout)
    }

    private var registry: ProviderRegistry { context.registry }
    private var connection: DBusConnection { lifetime.connection }

    /// Serves calls until the idle timeout expires or the task is cancelled. Throws if the bus connection is lost.
    package func run() async throws {
        try Signals.handle([Signals.cancellation]) { signal in Task { await self.cancelRun(signal.value) } }
        try await lifetime.serve(
            connection.calls(to: GateInterface.path), accept: accept, shutDown: cancelAll)
    }

    /// Cancels the named run with the serial number `serial`, which is the value of a ``Signals/cancellation`` signal.
    private func cancelRun(_ serial: Int32) {
        for session in sessions.values { session.cancelRun(serial) }
    }

    /// Starts a request for `call`. `Release` and `Fail` are exempt from the per-client limit, so that a client at the
    /// limit can still end its leases.
    private func accept(_ call: DBusMessage) {
        guard let sender = call.sender else { return }
        let session = sessions[sender] ?? makeSession(sender)
        lastRequestID = lastRequestID == .max ? 1 : lastRequestID + 1
        let id = lastRequestID
        let isLimited = !["Release", "Fail"].contains(call.member)
        do {
            try session.startRequest(id, isLimited: isLimited) {
                await self.serve(call, id: id, for: session)
            }
            lifetime.beginRequest()
        } catch {
            connection.answer(call, with: .failure(error))
        }
    }

    private func cancelAll() async {
        await withTaskGroup(of: Void.self) { group in
            for session in sessions.values { group.addTask { await session.cancelAll() } }
        }
    }

    /// Creates the session for the unique bus name `name`. Its requests are cancelled when the client disconnects.
    private func makeSession(_ name: String) -> GateClientSession {
        let session = GateClientSession(name, on: connection)
        sessions[name] = session
        Task {
            try? await connection.waitForDeparture(of: name)
            sessions[name] = nil
            await session.cancelAll()
        }
        return session
    }

    private func serve(_ call: DBusMessage, id: UInt32, for session: GateClientSession) async {
        do {
            if let values = try await executeMethod(call, id: id, for: session) {
                connection.answer(call, with: .success(values))
            }
        } catch {
            let failure =
                switch error {
                case let error as DBusError: error
                case is RequestError: DBusError(.invalidGate, "\(error)")
                case is CancellationError:
                    DBusError(.cancelled, "the run was cancelled, or the service is stopping")
                default: DBusError(.failed, "\(error)")
                }
            connection.answer(call, with: .failure(failure))
        }
        await lifetime.endRequest()
    }

    /// Executes `call` and returns its output arguments, or `nil` if a lease has already sent the reply.
    private func executeMethod(_ call: DBusMessage, id: UInt32, for session: GateClientSession) async throws
        -> [DBusValue]?
    {
        let subject = try await session.subject
        if call.member == "Introspect" {
            return [GateInterface.members.makeIntrospection(of: GateInterface.name)]
        }
        try call.validateMethod(of: GateInterface.name, among: GateInterface.signatures)
        switch call.member {
        case "Check":
            let plan = try RunPlan(clientArguments: ParsedArguments(call: call), registry: registry)
            try reserveDescriptors(for: plan)
            defer { availableDescriptors += plan.maxDescriptorCount }
            return GateInterface.encode(
                try await plan.gate.check(in: context, on: queue, for: .client(subject)))
        case "Acquire": return try await acquire(call, id: id, for: session, subject)
        case "Release", "Fail":
            let failure = call.member == "Fail" ? try call.arguments.decode(at: 1, as: String.self) : nil
            try await session.release(call.arguments.decode(at: 0), failure: failure)
            return []
        case "ListConditions": return [GateInterface.encode(await registry.descriptions())]
        default: return [GateInterface.encode(try context.runStore().activeRuns())]
        }
    }

    /// Implements `Acquire`, and returns when the run has ended: with `nil` if the lease was granted and has sent the
    /// reply, or with the output arguments if the gate blocked it.
    private func acquire(_ call: DBusMessage, id: UInt32, for session: GateClientSession, _ subject: Subject)
        async throws -> [DBusValue]?
    {
        let arguments = try ParsedArguments(call: call)
        let plan: RunPlan
        do { plan = try RunPlan(clientArguments: arguments, registry: registry) } catch {
            RunRecordObserver.recordFailure(error, for: arguments, in: context, status: nil)
            throw error
        }
        try reserveDescriptors(for: plan)
        defer { availableDescriptors += plan.maxDescriptorCount }
        // The client may disconnect before the run ends, so recording errors go to the service's stderr.
        let recordObserver = try RunRecordObserver(plan, in: context) {
            try? FileDescriptor.write("proviso: \($0)\n".utf8, to: STDERR_FILENO)
        }
        let lease = Lease(id: id, serial: recordObserver?.serial, replyingTo: call, on: connection)
        let runner = Runner(plan, workload: lease, in: context, for: .client(subject), queue: queue)
        session.add(lease, runner: runner)
        switch await runner.run(observers: recordObserver.map { [$0] } ?? []) {
        case _ where lease.isGranted: return nil
        case .blocked(let report): return GateInterface.encode(report) + [.uint32(0)]
        case .invalidRequest(let error): throw error
        case .setupFailed(let error): throw error
        default: throw CancellationError()
        }
    }

    private func reserveDescriptors(for plan: RunPlan) throws(DBusError) {
        guard plan.maxDescriptorCount <= availableDescriptors else {
            throw DBusError(
                .limitsExceeded,
                "the service has too many files open to take this request; release some leases first")
        }
        availableDescriptors -= plan.maxDescriptorCount
    }
}
