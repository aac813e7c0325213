import Glibc
import Proviso
import ProvisoDBus
import ProvisoRuns

/// The requests and leases of one gate service client, from its first call until it disconnects from the bus.
final class GateClientSession: Sendable {
    /// The open requests and leases, keyed by request ID. A lease has the ID of its `Acquire` request.
    private struct State {
        var requests: [UInt32: Task<Void, Never>] = [:]
        var leases: [UInt32: (lease: Lease, runner: Runner)] = [:]
    }

    /// The maximum number of open requests per client, including leases.
    static let maxRequestCount: Int = 64

    private let subjectLookup: Task<Subject, any Error>
    private let state: Locked<State> = Locked(State())

    init(_ name: String, on connection: DBusConnection) {
        subjectLookup = Task { try await connection.subject(of: name) }
    }

    /// The calling process, as reported by the bus. Throws `AccessDenied` if its UID is not the service's effective
    /// UID.
    var subject: Subject {
        get async throws {
            let subject = try await subjectLookup.value
            guard subject.uid == geteuid() else {
                throw DBusError(.accessDenied, "this service answers only user \(geteuid())")
            }
            return subject
        }
    }

    /// Runs `operation` in a task for the request `id`, which ``cancelAll()`` cancels.
    ///
    /// - Throws: `LimitsExceeded` if `isLimited` is true and the client already has ``maxRequestCount`` open requests.
    func startRequest(_ id: UInt32, isLimited: Bool, _ operation: @escaping @Sendable () async -> Void)
        throws(DBusError)
    {
        try state.withLock { state throws(DBusError) in
            guard !isLimited || state.requests.count < Self.maxRequestCount else {
                throw DBusError(
                    .limitsExceeded,
                    "a caller can have at most \(Self.maxRequestCount) requests and leases open")
            }
            state.requests[id] = Task {
                await operation()
                self.state.withLock {
                    $0.requests[id] = nil
                    $0.leases[id] = nil
                }
            }
        }
    }

    func add(_ lease: Lease, runner: Runner) { state.withLock { $0.leases[lease.id] = (lease, runner) } }

    /// Ends the lease `id`, and returns once its locks are released. `failure` is the reason passed to `Fail`, or `nil`
    /// for `Release`.
    func release(_ id: UInt32, failure: String?) async throws(DBusError) {
        let (lease, request) = state.withLock { ($0.leases.removeValue(forKey: id)?.lease, $0.requests[id]) }
        guard let lease else { throw DBusError(.unknownLease, "this connection holds no lease \(id)") }
        lease.release(failure: failure)
        await request?.value
    }

    /// Cancels the named run whose record has the serial number `serial`, if it belongs to this client.
    func cancelRun(_ serial: Int32) {
        for (lease, runner) in state.current.leases.values where lease.serial == serial {
            runner.stop(as: .cancelled)
        }
    }

    /// Cancels all requests, which closes their prompts and ends their leases, and waits for them to finish.
    func cancelAll() async {
        let requests = state.current.requests.values
        for request in requests { request.cancel() }
        for request in requests { await request.value }
    }
}
