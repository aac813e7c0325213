import FoundationEssentials
@_spi(Providers) import Proviso
import ProvisoDBus
import ProvisoTasks

/// An entry in the reply to `List`: the status of a system task that has `allow`, which any user may read.
package struct TaskListing: Encodable, Sendable, DBusDecodable {
    package let name: String
    package let description: String?
    package let allow: String
    package let state: String
    package let lastSuccess: Date?
    package let nextRun: Date?

    package init(_ task: TaskStatus, allowed: AllowedUsers) {
        name = task.name
        description = task.description
        allow = allowed.rawValue
        state = task.state.rawValue
        lastSuccess = task.lastSuccess
        nextRun = task.nextRun
    }

    package init?(dbus value: DBusValue) {
        guard let fields = [DBusValue](dbus: value), fields.count == 6,
            case let strings = fields.compactMap(String.init(dbus:)), strings.count == 4
        else { return nil }
        let decodeDate = { (field: DBusValue) in
            Int64(dbus: field).flatMap { $0 == 0 ? nil : Date(timeIntervalSince1970: Double($0)) }
        }
        name = strings[0]
        description = strings[1].isEmpty ? nil : strings[1]
        allow = strings[2]
        state = strings[3]
        lastSuccess = decodeDate(fields[4])
        nextRun = decodeDate(fields[5])
    }

    /// The listing as a `(ssssxx)` structure. Dates are seconds since the Unix epoch, or 0 for `nil`.
    package var dbusValue: DBusValue {
        .structure(
            [name, description ?? "", allow, state].map { .string($0.controlEscaped) }
                + [lastSuccess, nextRun].map { .int64(Int64($0?.timeIntervalSince1970 ?? 0)) })
    }
}
