/// The value of the `allow` setting: the non-root users who may start a system task.
package enum AllowedUsers: String, CaseIterable, Codable, Sendable {
    /// Any user who authenticates as an administrator.
    case admin
    /// Also any user with a local session who authenticates as themselves.
    case selfAuthentication = "self"
    /// Also the user of a seat's active session, without authentication.
    case active
}
