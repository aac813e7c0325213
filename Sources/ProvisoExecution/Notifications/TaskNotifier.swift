import Glibc
@_spi(Providers) import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// Sends the notifications of one task. A task has at most one, which stays in the spool until it is closed.
struct TaskNotifier: Sendable {
    let name: TaskName
    let context: RunContext
    let console: any RunConsole

    /// Logs `notification` with `syslog` if it is urgent, and shows it if `isShown` is true.
    ///
    /// Pass `nil` for `task` if its file is unreadable. The notification then has no Retry button.
    func report(_ notification: RunNotification, about task: SavedTask?, isShown: Bool = true) async {
        if notification.isUrgent { Self.logError("\(notification.title): \(notification.body)") }
        guard isShown else { return }
        let isSystemTask = context.scope == .system
        var shown = isSystemTask && task?.showsOutput != true ? notification.redacted : notification
        if notification.isUrgent {
            shown.isPersistent = true
            if let task, !isSystemTask || task.allowedUsers != nil {
                shown.retryTarget = .init(taskName: name.description, isSystemTask: isSystemTask)
            }
        }
        await post(shown)
    }

    /// Reports an `error` that prevented the task from running or being recorded. The title is the task's name followed
    /// by `problem`.
    func report(_ problem: String, because error: any Error) async {
        await report(
            RunNotification(task: name.resourceName, problem: problem, error: error, scope: context.scope),
            about: nil)
    }

    /// Closes the task's notification, if it has one.
    func close() { try? NotificationSpool(in: context.directories).removeAll(key: name.description) }

    /// Spools `notification` and starts the listener. Posts it directly if systemd is not running or the spool cannot
    /// be written, as on a full disk.
    private func post(_ notification: RunNotification) async {
        let spool = try? NotificationSpool(in: context.directories)
        let entry = try? spool?.store(notification, key: name.description)
        if entry != nil, let units = try? SharedUnits(in: context),
            (try? await units.installIfNeeded()) != false
        {
            return await units.startNotificationListener()
        }
        let dispatcher = NotificationDispatcher(scope: context.scope, console: console)
        if await dispatcher.deliver(notification, orPrint: notification.title), let entry {
            spool?.remove(entry)
        }
    }

    private static func logError(_ message: String) {
        let line = message.split(whereSeparator: \.isNewline).map(\.controlEscaped).joined(separator: " | ")
        line.withCString { text in withVaList([text]) { vsyslog(LOG_ERR, "%s", $0) } }
    }
}
