/// A desktop notification about an unattended run.
package struct RunNotification: Codable, Hashable, Sendable {
    /// The task that the Retry button starts.
    package struct RetryTarget: Codable, Hashable, Sendable {
        package let taskName: String
        package let isSystemTask: Bool

        package init(taskName: String, isSystemTask: Bool) {
            self.taskName = taskName
            self.isSystemTask = isSystemTask
        }
    }

    /// These are the keys of spooled files, so they cannot be renamed.
    private enum CodingKeys: String, CodingKey {
        case title, body, isUrgent, publicTitle, publicBody, isPersistent, retryTarget
    }

    package private(set) var title: String
    package private(set) var body: String
    package let isUrgent: Bool
    /// Whether it stays in the spool until it is dismissed or replaced, instead of being posted once.
    package var isPersistent: Bool?
    package var retryTarget: RetryTarget?
    private var publicTitle: String?
    private var publicBody: String?

    /// Creates a notification. `publicTitle` and `publicBody` are displayed to a user who is not authorized to see the
    /// command or output of a root run. They default to `title` and to an empty string.
    package init(
        title: String, body: String, isUrgent: Bool, publicTitle: String? = nil, publicBody: String? = nil
    ) {
        self.title = title
        self.body = body
        self.isUrgent = isUrgent
        self.publicTitle = publicTitle
        self.publicBody = publicBody
    }

    /// A copy whose title and body are replaced with the public ones.
    package var redacted: RunNotification {
        var notification = self
        notification.title = publicTitle ?? title
        notification.body = publicBody ?? ""
        return notification
    }
}
