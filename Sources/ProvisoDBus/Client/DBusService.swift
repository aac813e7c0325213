@_spi(Providers) import Proviso

/// A service on a bus, with the display name and the remedy for its error messages.
public struct DBusService: Hashable, Sendable {
    /// The bus.
    public let bus: Bus
    /// The service's well-known name.
    public let name: String
    private let title: String
    private let remedy: String

    /// Creates a service description without connecting to the bus.
    ///
    /// - Parameters:
    ///   - name: Its well-known name.
    ///   - bus: Its bus.
    ///   - title: Its display name, such as "UPower".
    ///   - remedy: The advice to show if it is not running, such as "install the upower package".
    public init(_ name: String, on bus: Bus, title: String, remedy: String) {
        self.name = name
        self.bus = bus
        self.title = title
        self.remedy = remedy
    }

    /// Whether the service's name currently has an owner. It is `false` if the bus is unreachable.
    public var isRunning: Bool { get async { (try? await bus.connection().owner(of: name)) != nil } }

    /// Activates the service with `StartServiceByName` unless it is running. Throws if activation fails or exceeds
    /// `timeout`.
    public func start(timeout: Duration) async throws {
        try await withErrorContext {
            guard try await bus.connection().owner(of: name) == nil else { return }
            do {
                try await bus.connection().call(
                    .toBus("StartServiceByName", .string(name), .uint32(0)), timeout: timeout)
            } catch let error as DBusError where error.name == .timedOut {
                throw DBusError(.serviceUnknown, error.message)
            }
        }
    }

    /// Returns a proxy for `interface` on the service's object at `path`.
    public func object(_ path: String, interface: String) -> RemoteObject {
        RemoteObject(service: self, path: path, interface: interface)
    }

    /// Returns a stream that yields on `PropertiesChanged` for `interface`, and when the service's owner changes. If
    /// `path` is `nil`, it covers every object.
    public func propertyChanges(of interface: String, at path: String? = nil) async throws
        -> AsyncStream<Void>
    {
        let rule = SignalRule(
            sender: name, path: path, interface: RemoteObject.propertiesInterface,
            member: "PropertiesChanged", firstArgument: interface)
        return .merging([try await bus.connection().events(matching: rule)])
    }

    /// Runs `body`, and rethrows a ``DBusError`` with the same error name and a message that identifies the service.
    public func withErrorContext<Result>(_ body: () async throws -> Result) async throws -> Result {
        do {
            return try await body()
        } catch let error as DBusError {
            let message =
                switch error.name {
                // A systemd error means that activation failed, unless the called service is systemd itself.
                case _ where error.isServiceMissing && !error.name.rawValue.hasPrefix(name + "."):
                    "\(title) (\(name)) is not running; \(remedy)"
                case .noReply: "\(title) disconnected without replying"
                case .invalidSignature: "\(title) replied with an unexpected type: \(error)"
                default: "\(title): \(error)"
                }
            throw DBusError(error.name, message)
        }
    }
}
