@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoNotifications
import ProvisoRunStore
import ProvisoSystem

/// Sends notifications to the desktop of the ``PromptRecipient``.
struct NotificationDispatcher: Sendable {
    private static let postTimeout: Duration = .seconds(10)

    let scope: RuntimeScope
    let console: any RunConsole

    /// Posts `notification`, redacted in the system scope, without waiting for the user to close it. On failure, prints
    /// its title and the error to standard error.
    @Sendable func deliver(_ notification: RunNotification) async {
        await deliver(scope == .system ? notification.redacted : notification, orPrint: notification.title)
    }

    /// Posts `notification` as non-persistent. The caller must already have redacted a system task's notification.
    ///
    /// - Returns: `true` on success, or `false` after printing `title` and the error to standard error.
    @discardableResult
    func deliver(_ notification: RunNotification, orPrint title: String) async -> Bool {
        var nonPersistent = notification
        nonPersistent.isPersistent = nil
        do {
            try await OperationClock.system.limit(to: Self.postTimeout) { [nonPersistent] in
                try await show(nonPersistent, startupTimeout: .zero)
            }
            return true
        } catch {
            console.printError("\(title); cannot show a desktop notification: \(error)")
            return false
        }
    }

    /// Shows `notification`, and returns once it is posted or, if it is persistent, once the user has closed it.
    ///
    /// - Parameters:
    ///   - notification: The notification, already redacted if it belongs to a system task.
    ///   - startupTimeout: The maximum wait for another user's notification daemon to start.
    /// - Throws: An error if there is no desktop session, or if the session ends first.
    func show(_ notification: RunNotification, startupTimeout: Duration) async throws {
        switch try await PromptRecipient.find(in: scope) {
        case .currentUser: try await notification.showOnDesktop()
        case .seatUser(let uid):
            var shown = scope == .system ? notification : notification.redacted
            if shown.retryTarget?.isSystemTask == false { shown.retryTarget = nil }
            let proxy = UserSessionProxy(uid: uid, request: .notify(shown), startupTimeout: startupTimeout)
            _ = try await proxy.send()
        case .vacantSeat: throw ProvisoError(.unavailable, "no user is at the active seat")
        }
    }
}

extension RunNotification {
    /// Shows the notification on this process's session bus. If it is persistent, waits until it is closed and handles
    /// its Retry button.
    func showOnDesktop() async throws {
        let notification = DesktopNotification(title, body: body, isUrgent: isUrgent)
        guard isPersistent == true else { return try await notification.post() }
        let response = try await notification.show(buttons: retryTarget == nil ? [] : ["Retry"])
        guard response == .button(0), let retryTarget else { return }
        do { try await retryTarget.start() } catch {
            let title = "\(retryTarget.taskName) could not be started"
            try await DesktopNotification(title, body: "\(error)", isUrgent: true).post()
        }
    }
}
