/// A proxy for one interface of a service's object. Its error messages identify the service.
public struct RemoteObject: Hashable, Sendable {
    static let propertiesInterface: String = "org.freedesktop.DBus.Properties"

    /// The service.
    public let service: DBusService
    /// The object's path.
    public let path: String
    /// The interface.
    public let interface: String

    private var propertiesProxy: RemoteObject { service.object(path, interface: Self.propertiesInterface) }

    /// Creates a call to `method` without sending it, so that the caller can choose the connection.
    public func message(_ method: String, _ arguments: [DBusValue] = []) -> DBusMessage {
        .call(method, of: interface, at: path, on: service.name, arguments)
    }

    /// Throws `invalidArguments` if the bus name, object path or interface name is malformed.
    package func validate() throws(DBusError) { try MessageValidator.validate(message("Ping")) }

    /// Calls a method and returns the first value of its reply.
    public func call<Result: DBusDecodable>(
        _ method: String, _ arguments: DBusValue..., returning type: Result.Type = Result.self
    ) async throws -> Result {
        try await service.withErrorContext {
            try await service.bus.connection().call(message(method, arguments)).decode(at: 0)
        }
    }

    /// Reads the property `name` with `org.freedesktop.DBus.Properties.Get`.
    public func property<Value: DBusDecodable>(_ name: String, as type: Value.Type = Value.self) async throws
        -> Value
    {
        try await propertiesProxy.call("Get", .string(interface), .string(name))
    }

    /// Reads all properties with one `GetAll` call, and returns the result of applying `transform` to them.
    public func readProperties<Result>(_ transform: ([String: DBusValue]) throws -> Result) async throws
        -> Result
    {
        let properties: [String: DBusValue] = try await propertiesProxy.call("GetAll", .string(interface))
        return try await service.withErrorContext { try transform(properties) }
    }

    /// Returns a stream that yields when a property or the service's owner changes.
    public func propertyChanges() async throws -> AsyncStream<Void> {
        try await service.propertyChanges(of: interface, at: path)
    }

    /// Subscribes to the signal `member`, or to all of the interface's signals if it is `nil`, and to owner changes.
    public func events(_ member: String? = nil) async throws -> AsyncStream<DBusEvent> {
        try await service.bus.connection().events(
            from: service.name, path: path, interface: interface, member: member)
    }
}
