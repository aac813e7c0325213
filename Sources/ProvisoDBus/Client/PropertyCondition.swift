import Proviso

/// A condition that reads the D-Bus properties of one object and subscribes to their changes. The subscription also
/// covers a service that starts later or restarts.
public protocol PropertyCondition: OperationCondition, Hashable {
    /// The object whose properties determine the verdict.
    var object: RemoteObject { get }

    /// Returns the verdict for `properties`, which are keyed by property name.
    func verdict(for properties: [String: DBusValue]) throws -> Verdict
}

extension PropertyCondition {
    /// Reads the current properties with `GetAll` and returns their verdict.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        try await object.readProperties(verdict)
    }

    /// Returns a stream that yields when a property or the service's owner changes.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await object.propertyChanges()
    }
}
