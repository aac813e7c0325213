@_spi(Providers) import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem

/// A client of `org.freedesktop.Notifications`.
struct NotificationServer: Hashable, Sendable {
    /// The server name from `GetServerInformation`, and the result of `GetCapabilities`.
    struct Info: Sendable {
        let name: String
        let capabilities: [String]

        var isGnome: Bool { name == "gnome-shell" }
        var rendersButtons: Bool { name != "dunst" && name != "mako" }
    }

    /// The content of a `Notify` call.
    struct Notification {
        let summary: String
        let body: String
        let icon: String
        let buttons: [String]
        /// How long it is shown, or `nil` to show it until it is closed.
        let timeout: Duration?
        var appName: String = NotificationServer.appName
    }

    static let interface: String = "org.freedesktop.Notifications"
    static let appName: String = "Proviso"
    /// The timeout for D-Bus activation. Plasma's activation stub starts no daemon, and blocks until the desktop runs.
    private static let activationTimeout: Duration = .seconds(3)
    /// The maximum time to wait for `CloseNotification` before returning the response.
    private static let closeTimeout: Duration = .seconds(1)

    let object: RemoteObject

    init(bus: Bus) {
        object = DBusService(
            Self.interface, on: bus, title: "the notification daemon",
            remedy: "install and start one, such as dunst"
        ).object("/org/freedesktop/Notifications", interface: Self.interface)
    }

    /// Activates the daemon if necessary, and reads its name and capabilities.
    func readInfo() async throws -> Info {
        try await object.service.start(timeout: Self.activationTimeout)
        async let name: String = object.call("GetServerInformation")
        async let capabilities: [String] = object.call("GetCapabilities")
        return try await Info(name: name, capabilities: capabilities)
    }

    /// Returns the server information. Throws `ProvisoError` if the daemon lacks the `actions` capability.
    func readInfoRequiringActions() async throws -> Info {
        let info = try await readInfo()
        guard info.capabilities.contains("actions") else {
            throw ProvisoError(
                .unsupported,
                "the notification daemon \(info.name.quoted) offers no buttons; use one that does")
        }
        return info
    }

    /// Shows `notification` until it is answered or closed, or the task is cancelled, and then calls
    /// `CloseNotification`.
    ///
    /// Daemons count suspended time towards `expire_timeout`, so one that expires across a suspend is shown again.
    func show(_ notification: Notification, on info: Info) async throws -> AlertResponse {
        while true {
            let start = (total: ContinuousClock.now, awake: SuspendingClock.now)
            let response = try await showOnce(notification, on: info)
            let suspendedTime = start.total.duration(to: .now) - start.awake.duration(to: .now)
            guard response == .unanswered, suspendedTime > .seconds(1) else { return response }
        }
    }

    private func showOnce(_ notification: Notification, on info: Info) async throws -> AlertResponse {
        guard info.isGnome else { return try await show(notification, repostingOn: nil) }
        return try await GnomeShell.shared.withUniqueAppName { appName in
            var notification = notification
            notification.appName = appName
            return try await show(
                notification, repostingOn: GnomeShell.subscribeToUnlocks(on: object.service.bus.connection()))
        }
    }

    /// Posts `notification` and waits for the response. Each element of `repostSignals` posts it again under the same
    /// ID.
    private func show(_ notification: Notification, repostingOn repostSignals: AsyncStream<Void>?)
        async throws -> AlertResponse
    {
        try await object.service.withErrorContext {
            let connection = try object.service.bus.connection()
            // Notification IDs are unique only within one daemon process, so all messages use its unique bus name.
            guard let daemon = try await connection.owner(of: Self.interface) else {
                throw DBusError(.nameHasNoOwner, "")
            }
            let events = try await connection.events(
                from: daemon, path: object.path, interface: Self.interface)
            let notify: @Sendable (UInt32) async throws -> UInt32 = { replacesID in
                let arguments = makeArguments(for: notification, replacing: replacesID)
                let call = makeCall("Notify", to: daemon, arguments)
                return try await connection.call(call, timeout: nil).decode(at: 0)
            }
            let (ids, idContinuation) = AsyncThrowingStream.makeStream(of: UInt32.self)
            let (closeSignal, closeContinuation) = AsyncStream.makeStream(of: Void.self)
            // The unstructured task is not cancelled with the caller, so a late reply to `Notify` is still closed.
            let postingTask = Task {
                do {
                    let id = try await notify(0)
                    idContinuation.yield(id)
                    let signals = [closeSignal, repostSignals].compactMap(\.self)
                    for await _ in AsyncStream<Void>.merging(signals) { _ = try await notify(id) }
                    try await connection.call(makeCall("CloseNotification", to: daemon, [.uint32(id)]))
                } catch {
                    idContinuation.finish(throwing: error)
                }
            }
            let response: Result<AlertResponse, any Error>
            do {
                guard let id = try await ids.first(where: { _ in true }) else { throw CancellationError() }
                response = .success(
                    try await waitForResponse(to: id, buttons: notification.buttons, from: events))
            } catch {
                response = .failure(error)
            }
            closeContinuation.finish()
            await postingTask.wait(timeout: Self.closeTimeout)
            return try response.get()
        }
    }

    /// Waits for `ActionInvoked` or `NotificationClosed` for `id`. Throws if the daemon exits or the bus disconnects.
    private func waitForResponse(
        to id: UInt32, buttons: [String], from events: AsyncStream<DBusEvent>
    ) async throws -> AlertResponse {
        guard id != 0 else { throw DBusError(.failed, "it discarded the prompt; check its rules") }
        for await event in events {
            guard case .signal(let signal) = event else { throw DBusError(.noReply, "") }
            guard signal.arguments.first == .uint32(id) else { continue }
            switch signal.member {
            case "ActionInvoked":
                let key: String = try signal.arguments.decode(at: 1)
                if let index = buttons.indices.first(where: { Self.actionKey(for: $0) == key }) {
                    return .button(index)
                }
            case "NotificationClosed":
                let dismissedByUser: UInt32 = 2
                return try signal.arguments.decode(at: 1) == dismissedByUser ? .dismissed : .unanswered
            default:
                break
            }
        }
        try Task.checkCancellation()
        throw DBusError(.disconnected, "the connection to the session bus was lost")
    }

    private func makeArguments(for notification: Notification, replacing id: UInt32) -> [DBusValue] {
        // Critical urgency keeps the notification visible. `expire_timeout` is later than the caller's deadline, and
        // takes effect only if this process is killed.
        let critical = DBusValue.byte(2)
        let timeout = notification.timeout.map { min(max($0, .zero), .seconds(1_000_000)) }
        let expireTimeout = timeout.map { Int32($0.components.seconds + 2) * 1000 } ?? 0
        let actions = notification.buttons.enumerated().flatMap { [Self.actionKey(for: $0), $1] }
        return [
            .string(notification.appName), .uint32(id), .string(notification.icon),
            .string(notification.summary), .string(notification.body), .strings(actions),
            .properties(["urgency": critical]), .int32(expireTimeout),
        ]
    }

    private func makeCall(_ method: String, to daemon: String, _ arguments: [DBusValue]) -> DBusMessage {
        .call(method, of: Self.interface, at: object.path, on: daemon, arguments)
    }

    /// Returns the action key for a button index. It is never "default", which a click on the body invokes.
    private static func actionKey(for button: Int) -> String { "button-\(button)" }
}

extension Task<Void, Never> {
    /// Waits up to `timeout` for the task, even if the caller is cancelled. The task keeps running after a timeout.
    fileprivate func wait(timeout: Duration) async {
        let timer = Task { _ = try? await OperationClock.system.sleep(for: timeout) }
        Task {
            await value
            timer.cancel()
        }
        await timer.value
    }
}
