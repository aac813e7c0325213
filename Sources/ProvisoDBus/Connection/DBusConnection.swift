@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// A connection to a message bus. It never reconnects; ``Bus`` creates a new connection after a disconnect.
public final class DBusConnection: Sendable {
    /// The mutable state, guarded by one lock. `transport` is `nil` once the connection is closed.
    struct State {
        var transport: Transport?
        var calls: CallTable = CallTable()
        var signals: SignalTable = SignalTable()
        var objects: [String: ExportedObject] = [:]
        /// Actions to run after the lock is released, such as resuming continuations.
        var deferredActions: [() -> Void] = []
    }

    /// An object that receives method calls on this connection.
    struct ExportedObject {
        let calls: AsyncStream<DBusMessage>.Continuation
        /// The argument signatures that its methods accept, or `nil` to accept any.
        let signatures: Set<String>?
    }

    /// The default timeout of a method call.
    public static let defaultTimeout: Duration = .seconds(25)

    /// The description of the bus in error messages, such as "the system bus".
    private let label: String
    private let state: Locked<State>
    private let helloCall: PendingCall

    /// Connects to `address` and sends `Hello` without awaiting the reply, so that the first call is pipelined with it.
    init(address: String, label: String) throws {
        self.label = label
        helloCall = try PendingCall(.toBus("Hello"))
        state = Locked(State(transport: try Transport(address: address)))
        try state.withLock { try $0.transport?.start { [weak self] events in self?.handleEvents(events) } }
        updateState { $0.calls.enqueue(helloCall) }
    }

    deinit { close() }

    /// Whether the connection has not been lost or closed.
    public var isOpen: Bool { state.withLock { $0.transport?.isConnected ?? false } }

    /// The unique name that the bus assigned in its reply to `Hello`.
    public var uniqueName: String {
        get async throws {
            do {
                return try await awaitReply(to: helloCall, timeout: Self.defaultTimeout).decode(at: 0)
            } catch let error as DBusError {
                // `Hello` can be sent only once per connection, so a retry needs a new connection.
                close()
                throw error
            }
        }
    }

    /// Calls a method and returns the values of its reply.
    ///
    /// - Parameters:
    ///   - message: A method call.
    ///   - timeout: The maximum time to wait for the reply, or `nil` to wait indefinitely.
    /// - Throws: ``DBusError``, or `CancellationError` if the task is cancelled.
    @discardableResult
    public func call(_ message: DBusMessage, timeout: Duration? = defaultTimeout) async throws -> [DBusValue]
    {
        try Task.checkCancellation()
        guard message.kind == .call else {
            throw DBusError(
                .invalidArguments, "expected a method call, got a message of type \(message.kind)")
        }
        let call = try PendingCall(message, hasNoTimeout: timeout == nil)
        updateState { $0.calls.enqueue(call) }
        do {
            return try await awaitReply(to: call, timeout: timeout)
        } catch {
            updateState { $0.calls.removeIfQueued(call) }
            throw error
        }
    }

    /// Sends a signal, or a method call with `NO_REPLY_EXPECTED`. The message bypasses the queue of pending calls.
    public func send(_ message: DBusMessage) throws(DBusError) {
        let raw = try RawMessage(message)
        try state.withLock { state throws(DBusError) in
            guard let transport = state.transport else { throw disconnectedError }
            _ = try transport.send(raw)
        }
    }

    /// Closes the connection. Pending calls fail with `disconnected`, and all streams finish.
    public func close() {
        updateState { state in
            state.transport = nil
            let calls = state.calls.removeAll()
            let streams = state.signals.removeAll()
            let objects = state.objects.values
            state.objects = [:]
            state.deferredActions.append { [disconnectedError] in
                for call in calls { call.reply.fulfill(.failure(disconnectedError)) }
                for stream in streams { stream.finish() }
                for object in objects { object.calls.finish() }
            }
        }
    }

    var disconnectedError: DBusError { DBusError(.disconnected, "the connection to \(label) was lost") }

    /// Runs `body` under the lock, sends the queued calls that the limits now allow, and runs `deferredActions` after
    /// unlocking.
    func updateState<Result>(_ body: (inout State) throws -> Result) rethrows -> Result {
        var deferredActions: [() -> Void] = []
        defer { for action in deferredActions { action() } }
        return try state.withLock { state in
            defer {
                sendQueuedCalls(&state)
                swap(&deferredActions, &state.deferredActions)
            }
            return try body(&state)
        }
    }

    /// Waits for the reply to `call` and returns its values. When `timeout` expires, the call fails with `timedOut` for
    /// every task that awaits it. Time in system suspend does not count.
    func awaitReply(to call: PendingCall, timeout: Duration?) async throws -> [DBusValue] {
        if let reply = call.reply.current { return try reply.get() }
        let timer = try timeout.map { timeout in
            let deadline = Timers.monotonic.now + min(max(timeout, .zero), .seconds(Int32.max))
            return try Timers.monotonic.schedule(at: deadline) { [label] in
                let peer = call.destination == DBusMessage.busName ? label : call.destination
                let error = DBusError(.timedOut, "\(peer) did not reply within \(timeout.text)")
                call.reply.fulfill(.failure(error))
            }
        }
        defer { timer.map(Timers.monotonic.cancel) }
        return try await call.reply.valueUnlessCancelled.get()
    }

    private func sendQueuedCalls(_ state: inout State) {
        while let call = state.calls.dequeueCall() {
            do throws(DBusError) {
                guard let transport = state.transport else { throw disconnectedError }
                state.calls.markSent(call, serial: try transport.send(call.message))
            } catch {
                state.deferredActions.append { call.reply.fulfill(.failure(error)) }
            }
        }
    }

    /// Handles the epoll `events` of the socket, and closes the connection if the bus has disconnected.
    private func handleEvents(_ events: UInt32) {
        let isConnected = updateState { state in
            for raw in state.transport?.handleEvents(events) ?? [] { dispatchMessage(raw, &state) }
            return state.transport?.isConnected ?? false
        }
        if !isConnected { close() }
    }

    /// Dispatches a message to its pending call, subscribers or exported object. The arguments are decoded only if it
    /// has a recipient.
    private func dispatchMessage(_ raw: RawMessage, _ state: inout State) {
        guard var message = raw.header else { return }
        switch message.kind {
        case .reply, .error:
            guard let call = state.calls.removeCall(matching: message) else { return }
            message.arguments = raw.arguments
            state.signals.handleReply(message, to: call)
            state.deferredActions.append { call.reply.fulfill(message.result) }
        case .signal:
            guard state.signals.isSubscribed(to: message.sender) else { return }
            message.arguments = raw.arguments
            let deliveries = state.signals.handleSignal(message)
            state.deferredActions.append { for (stream, event) in deliveries { stream.yield(event) } }
        case .call:
            guard let object = message.path.flatMap({ state.objects[$0] }) else {
                let paths = Array(state.objects.keys)
                return state.deferredActions.append { self.answerUnknownPath(message, exportedPaths: paths) }
            }
            guard object.signatures?.contains(raw.signature) ?? true else {
                let error = DBusError(.invalidArguments, "no method has the signature '\(raw.signature)'")
                return state.deferredActions.append { self.answer(message, with: .failure(error)) }
            }
            message.arguments = raw.arguments
            state.deferredActions.append { object.calls.yield(message) }
        }
    }
}
