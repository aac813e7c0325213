@_spi(Providers) import Proviso

/// A method call, a reply, an error or a signal.
public struct DBusMessage: Sendable {
    /// The message type. The raw values are the `DBUS_MESSAGE_TYPE_*` constants.
    enum Kind: Int32, Sendable {
        case call = 1
        case reply
        case error
        case signal
    }

    let kind: Kind
    /// The unique name of the sender. The bus sets it, so a client cannot forge it.
    public internal(set) var sender: String?
    var destination: String?
    /// The object's path.
    public internal(set) var path: String?
    /// The interface.
    public internal(set) var interface: String?
    /// The method name or the signal name.
    public internal(set) var member: String?
    /// The arguments.
    public internal(set) var arguments: [DBusValue] = []
    /// The `ALLOW_INTERACTIVE_AUTHORIZATION` flag: whether the service may prompt the user to authorize the call.
    public var allowsInteractiveAuthorization: Bool = false
    var errorName: String?
    var serial: UInt32 = 0
    var replySerial: UInt32 = 0
    var expectsReply: Bool = false
    var allowsAutoStart: Bool = true

    /// The signature of the arguments.
    public var signature: String { arguments.map(\.typeSignature).joined() }

    /// The arguments of a reply, or the error that it carries.
    var result: Result<[DBusValue], DBusError> {
        guard let errorName else { return .success(arguments) }
        return .failure(DBusError(DBusError.Name(errorName), (try? arguments.decode(at: 0)) ?? ""))
    }
}

extension DBusMessage {
    /// Creates a call to the method `member` of `interface`, on the object `path` of the bus name `destination`.
    public static func call(
        _ member: String, of interface: String, at path: String, on destination: String,
        _ arguments: [DBusValue] = []
    ) -> DBusMessage {
        DBusMessage(
            kind: .call, destination: destination, path: path, interface: interface, member: member,
            arguments: arguments)
    }

    /// Creates a signal, which is broadcast if `destination` is `nil`.
    public static func signal(
        _ member: String, of interface: String, at path: String, to destination: String? = nil,
        _ arguments: [DBusValue] = []
    ) -> DBusMessage {
        DBusMessage(
            kind: .signal, destination: destination, path: path, interface: interface, member: member,
            arguments: arguments)
    }

    /// Returns a copy with the `NO_AUTO_START` flag, so that the call fails if its service is not running.
    public func withoutActivation() -> DBusMessage {
        var message = self
        message.allowsAutoStart = false
        return message
    }

    static let busName: String = "org.freedesktop.DBus"

    /// Creates a call to the method `member` of the bus itself, `org.freedesktop.DBus`.
    public static func toBus(_ member: String, _ arguments: DBusValue...) -> DBusMessage {
        call(member, of: busName, at: "/org/freedesktop/DBus", on: busName, arguments)
    }

    /// Creates the method return or error message that replies to this call.
    func makeReply(with result: Result<[DBusValue], DBusError>) -> DBusMessage {
        switch result {
        case .success(let values):
            DBusMessage(kind: .reply, destination: sender, arguments: values, replySerial: serial)
        case .failure(let error):
            DBusMessage(
                kind: .error, destination: sender, arguments: [.string(error.message.controlEscaped)],
                errorName: error.name.rawValue, replySerial: serial)
        }
    }
}
