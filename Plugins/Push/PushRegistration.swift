import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem

/// An application's UnifiedPush registration. Create one instance for each application, and share it.
public actor PushRegistration {
    /// The URL to which a server sends this application's messages, or `nil` until the distributor assigns it.
    public private(set) var endpoint: String?
    /// The incoming push messages, still encrypted. The stream buffers the latest 1024.
    public nonisolated let messages: AsyncStream<[UInt8]>

    let bus: Bus
    private let applicationID: String
    private let preferredDistributor: String?
    private let messageContinuation: AsyncStream<[UInt8]>.Continuation
    private var connector: (connection: DBusConnection, task: Task<Void, Never>)?
    /// The unique name of the distributor that has accepted the registration.
    private var registeredOwner: String?
    /// The registration in progress, which concurrent callers share.
    private var pendingTask: Task<Verdict?, any Error>?
    private var listeners: [UUID: AsyncStream<Void>.Continuation] = [:]

    /// Creates the object. It registers with the distributor when a condition first evaluates it.
    ///
    /// - Parameters:
    ///   - applicationID: The bus name that this process acquires, such as "org.example.Chat".
    ///   - distributor: The last component of a distributor's bus name. The default is the first that is found.
    ///   - bus: The session bus.
    public init(applicationID: String, distributor: String? = nil, bus: Bus = .session) {
        self.applicationID = applicationID
        preferredDistributor = distributor
        self.bus = bus
        (messages, messageContinuation) = AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1024))
    }

    deinit {
        connector?.task.cancel()
        messageContinuation.finish()
    }

    /// Registers, unless the running distributor has already accepted. Returns the failure's verdict, or `nil`.
    func register() async throws -> Verdict? {
        let pendingTask =
            pendingTask
            ?? Task {
                defer { self.pendingTask = nil }
                return try await registerIfNeeded()
            }
        self.pendingTask = pendingTask
        // Waiting through a stream lets a cancelled caller return without cancelling the shared task.
        let result = AsyncThrowingStream { continuation in
            Task { continuation.yield(with: await pendingTask.result) }
        }
        for try await failure in result { return failure }
        throw CancellationError()
    }

    /// Signals when the endpoint is assigned or revoked.
    func subscribeToEndpoint() -> AsyncStream<Void> {
        let (stream, continuation) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        let key = UUID()
        listeners[key] = continuation
        continuation.onTermination = { [weak self] _ in Task { await self?.removeListener(key) } }
        return stream
    }

    private func removeListener(_ key: UUID) { listeners[key] = nil }

    private func registerIfNeeded() async throws -> Verdict? {
        let distributor = try await Distributor(on: bus, preferred: preferredDistributor)
        let connection = try bus.connection()
        if connection === connector?.connection, let registeredOwner,
            try await distributor.findNameOwner() == registeredOwner
        {
            return nil
        }
        registeredOwner = nil
        endpoint = nil
        try await connection.own(applicationID)
        let token = try loadOrCreateToken()
        if connection !== connector?.connection { try exportConnector(on: connection, token: token) }
        if let failure = try await distributor.register(service: applicationID, token: token) {
            return failure
        }
        registeredOwner = try await distributor.findNameOwner()
        return nil
    }

    /// Exports the UnifiedPush connector object on `connection`. It rejects calls that do not carry `token`.
    private func exportConnector(on connection: DBusConnection, token: String) throws {
        let calls = try connection.calls(to: "/org/unifiedpush/Connector")
        let task = Task { [weak self] in
            for await call in calls {
                // The token authenticates the caller, because only the distributor has received it.
                guard let fields: [String: DBusValue] = try? call.arguments.decode(at: 0),
                    (try? fields.decode("token")) == token
                else {
                    connection.answer(
                        call, with: .failure(DBusError(.accessDenied, "the token is wrong or missing")))
                    continue
                }
                await self?.handleCall(call.member, fields)
                // A message is acknowledged by returning its id.
                let acknowledgment = (try? fields.decode("id")).map { ["id": DBusValue.string($0)] }
                connection.answer(call, with: .success([.properties(acknowledgment ?? [:])]))
            }
        }
        connector = (connection, task)
    }

    private func handleCall(_ method: String?, _ fields: [String: DBusValue]) {
        switch method {
        case "NewEndpoint":
            let url: String = (try? fields.decode("endpoint")) ?? ""
            endpoint = url.trimmed.isEmpty ? nil : url
        case "Unregistered":
            endpoint = nil
            registeredOwner = nil
        case "Message":
            if let message: [UInt8] = try? fields.decode("message") { messageContinuation.yield(message) }
        default: break
        }
        if method != "Message" { for listener in listeners.values { listener.yield() } }
    }

    /// Returns the token from the state directory, creating it on first use. Reusing it keeps the endpoint stable.
    private func loadOrCreateToken() throws -> String {
        let directory = try Directory.state() + "/push"
        let path = "\(directory)/\(applicationID)"
        if let token = try? String(contentsOfFile: path, encoding: .utf8).trimmed, !token.isEmpty {
            return token
        }
        let token = UUID().uuidString.lowercased()
        try Directory.create(directory)
        try FileDescriptor(opening: path, flags: O_WRONLY | O_CREAT | O_TRUNC).write(token.utf8)
        return token
    }
}
