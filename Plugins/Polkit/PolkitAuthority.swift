import Glibc
@_spi(Providers) import Proviso
import ProvisoDBus

/// The result of `CheckAuthorization`.
struct AuthorizationResult {
    let isAuthorized: Bool
    /// Whether authentication is required. After an interactive check, it means that no agent is registered.
    let isChallenge: Bool
    let wasDismissed: Bool
    /// Whether the authorization is temporary (`auth_*_keep`), or would be after authentication.
    let isRetained: Bool
}

/// The subject of a check, which is encoded as a `system-bus-name` or a `unix-process`.
enum PolkitSubject {
    case currentConnection
    case busName(String)
    case process(Subject)

    /// The subject's process. It is `nil` for a bus name, so that this process's terminal never prompts for another
    /// client's password.
    var knownProcess: Subject? {
        switch self {
        case .currentConnection: .current
        case .process(let subject): subject
        case .busName: nil
        }
    }
}

/// A client of `org.freedesktop.PolicyKit1.Authority`.
struct PolkitAuthority: Hashable, Sendable {
    private static let busName: String = "org.freedesktop.PolicyKit1"
    private static let failedError: DBusError.Name = .init(busName + ".Error.Failed")
    private static let notAuthorizedError: DBusError.Name = .init(busName + ".Error.NotAuthorized")

    private let object: RemoteObject
    /// The `details` argument of each check, which rules and the authentication message can read.
    private let details: [String: String]

    init(bus: Bus, details: [String: String]) {
        self.details = details
        object = DBusService(Self.busName, on: bus, title: "polkit", remedy: "install polkitd")
            .object("/org/freedesktop/PolicyKit1/Authority", interface: Self.busName + ".Authority")
    }

    var bus: Bus { object.service.bus }

    /// Calls `CheckAuthorization`, with `AllowUserInteraction` if `interactively` is true.
    ///
    /// - Throws: `RequestError` if `action` is not registered, or if the caller may not check `subject`.
    func check(_ action: String, for subject: PolkitSubject, interactively: Bool) async throws
        -> AuthorizationResult
    {
        // A `unix-process` check is faster, because polkit has to resolve a bus name. The bus name is still needed if
        // the process is in another PID namespace, and so that polkit closes its dialog when the client disconnects.
        if case .currentConnection = subject, !interactively, getuid() == geteuid() {
            do {
                return try await sendCheck(action, .process(.current), interactively: false)
            } catch let error as DBusError where error.name != .timedOut && error.name != .noReply {}
        }
        do {
            return try await object.service.withErrorContext {
                try await sendCheck(action, subject, interactively: interactively)
            }
        } catch let error as DBusError where error.name == Self.notAuthorizedError {
            throw RequestError(
                .notPermitted, "polkit lets only root or the action's owner check another user's process")
        } catch let error as DBusError
            where error.name == Self.failedError && error.message.hasSuffix("not registered")
        {
            var status = stat()
            let file = "/usr/share/polkit-1/actions/\(action).policy"
            if stat(file, &status) == 0, status.st_mode & S_IROTH == 0 {
                throw RequestError(
                    .notPermitted, "polkit cannot read \(file.controlEscaped); as root, run chmod 644 on it")
            }
            let hint = action.suggestion(from: (try? await listActionIDs()) ?? [])
            throw RequestError(
                .unknownName, "the action is not registered with polkit\(hint); 'proviso policy' defines one")
        }
    }

    /// Signals when policies, sessions, agents or retained authorizations change.
    func subscribeToChanges() async throws -> AsyncStream<Void> {
        .merging([try await object.events("Changed")])
    }

    /// Sends one `CheckAuthorization` call. Cancelling an interactive check sends `CancelCheckAuthorization`.
    private func sendCheck(_ action: String, _ subject: PolkitSubject, interactively: Bool) async throws
        -> AuthorizationResult
    {
        // polkit accepts the cancellation only from the connection that sent the check.
        let connection = try bus.connection()
        let cancellationID = DBusValue.string(interactively ? "proviso-\(UInt64.random(in: 0 ... .max))" : "")
        let call = object.message(
            "CheckAuthorization",
            [
                try await encode(subject, on: connection), .string(action),
                .array(of: "{ss}", details.map { .entry(key: .string($0), value: .string($1)) }),
                .uint32(interactively ? 1 : 0), cancellationID,
            ])
        do {
            // An interactive check has no D-Bus timeout. The caller enforces the deadline by cancelling the task.
            let reply = try await connection.call(
                call, timeout: interactively ? nil : DBusConnection.defaultTimeout)
            let fields: [DBusValue] = try reply.decode(at: 0)
            let details: [String: String] = try fields.decode(at: 2)
            return AuthorizationResult(
                isAuthorized: try fields.decode(at: 0), isChallenge: try fields.decode(at: 1),
                wasDismissed: details["polkit.dismissed"]?.isEmpty == false,
                isRetained: [
                    "polkit.retains_authorization_after_challenge", "polkit.temporary_authorization_id",
                ].contains { details[$0]?.isEmpty == false })
        } catch is CancellationError where interactively {
            try? connection.send(
                object.message("CancelCheckAuthorization", [cancellationID]).withoutActivation())
            throw CancellationError()
        }
    }

    private func encode(_ subject: PolkitSubject, on connection: DBusConnection) async throws -> DBusValue {
        switch subject {
        case .currentConnection:
            return try await encode(.busName(connection.uniqueName), on: connection)
        case .busName(let name):
            return .structure([.string("system-bus-name"), .properties(["name": .string(name)])])
        case .process(let process):
            // polkit ignores a `uid` whose D-Bus type is not `i`, and falls back to a lookup that has a race condition.
            let details: [String: DBusValue] = [
                "pid": .uint32(UInt32(bitPattern: process.pid)), "start-time": .uint64(process.startTime),
                "uid": .int32(Int32(bitPattern: process.uid)),
            ]
            return .structure([.string("unix-process"), .properties(details)])
        }
    }

    private func listActionIDs() async throws -> [String] {
        let actions: [[DBusValue]] = try await object.call("EnumerateActions", .string(""))
        return try actions.map { try $0.decode(at: 0) }
    }
}
