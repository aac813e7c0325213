@_spi(Providers) import Proviso
import ProvisoDBus

/// Holds when a notification daemon with the required capabilities is available and do-not-disturb is disabled.
public struct UserNotificationCondition: OperationCondition, Hashable {
    private let capabilities: [String]
    private let server: NotificationServer

    /// Requires `capabilities`, named as in the notification specification, such as "actions".
    public init(capabilities: [String] = [], bus: Bus = .session) {
        self.capabilities = capabilities
        server = NotificationServer(bus: bus)
    }

    /// "notifications" and the capabilities.
    public var name: String {
        "notifications" + (capabilities.isEmpty ? "" : ":" + capabilities.joined(separator: ","))
    }

    /// Reads the daemon's capabilities and its do-not-disturb state.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let info = try await server.readInfo()
        if let missing = capabilities.first(where: { !info.capabilities.contains($0) }) {
            return .unmet(
                "\(info.name) lacks \(missing.quoted)\(missing.suggestion(from: info.capabilities))")
        }
        return try await server.isDoNotDisturbOn(info, clock: context.clock)
            ? .unmet("do-not-disturb is on") : .satisfied("\(info.name) shows notifications")
    }

    /// Signals when the daemon starts or exits, and when do-not-disturb changes.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await server.subscribeToChanges()
    }
}
