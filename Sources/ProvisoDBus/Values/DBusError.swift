/// An error from the bus, from a peer or from this module. The name of a remote error is preserved.
public struct DBusError: Error, Hashable, CustomStringConvertible {
    /// A D-Bus error name.
    public struct Name: Hashable, Sendable {
        /// The destination name has no owner and cannot be activated.
        public static let serviceUnknown: Name = Name(standard: "ServiceUnknown")
        /// The name has no owner.
        public static let nameHasNoOwner: Name = Name(standard: "NameHasNoOwner")
        /// The peer disconnected without replying.
        public static let noReply: Name = Name(standard: "NoReply")
        /// The caller's timeout expired.
        public static let timedOut: Name = Name(standard: "TimedOut")
        /// The bus cannot be reached, or the connection to it was lost.
        public static let disconnected: Name = Name(standard: "Disconnected")
        /// An outgoing message failed validation, or a peer rejected its arguments.
        public static let invalidArguments: Name = Name(standard: "InvalidArgs")
        /// A value is missing or has an unexpected type.
        public static let invalidSignature: Name = Name(standard: "InvalidSignature")
        /// The object has no such method.
        public static let unknownMethod: Name = Name(standard: "UnknownMethod")
        /// There is no such object.
        public static let unknownObject: Name = Name(standard: "UnknownObject")
        /// The caller is not authorized.
        public static let accessDenied: Name = Name(standard: "AccessDenied")
        /// The method requires authentication, and the call did not set `allowsInteractiveAuthorization`.
        public static let interactiveAuthorizationRequired: Name = Name(
            standard: "InteractiveAuthorizationRequired")
        /// A limit was exceeded.
        public static let limitsExceeded: Name = Name(standard: "LimitsExceeded")
        /// A generic failure.
        public static let failed: Name = Name(standard: "Failed")

        /// The full error name, such as `org.freedesktop.DBus.Error.Failed`.
        public let rawValue: String

        /// Creates a name from its full string.
        public init(_ rawValue: String) { self.rawValue = rawValue }

        private init(standard name: String) { rawValue = "org.freedesktop.DBus.Error." + name }
    }

    /// The D-Bus error name.
    public let name: Name
    /// The human-readable error message, which may be empty.
    public let message: String

    /// Creates an error with a D-Bus error name and a message.
    public init(_ name: Name, _ message: String) {
        self.name = name
        self.message = message
    }

    /// The message, or the name if there is none.
    public var description: String { message.isEmpty ? name.rawValue : message }

    /// Whether the called object does not exist. D-Bus libraries report that as either `UnknownObject` or
    /// `UnknownMethod`.
    public var isObjectMissing: Bool { name == .unknownObject || name == .unknownMethod }

    /// Whether the called service is not running and could not be activated.
    public var isServiceMissing: Bool {
        name == .serviceUnknown || name == .nameHasNoOwner
            || name.rawValue.hasPrefix("org.freedesktop.DBus.Error.Spawn.")
            || name.rawValue.hasPrefix("org.freedesktop.systemd1.")
    }
}
