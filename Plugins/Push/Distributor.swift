import Proviso
import ProvisoDBus

/// A client of a UnifiedPush distributor, `org.unifiedpush.Distributor2`.
struct Distributor: Sendable {
    private static let busNamePrefix: String = "org.unifiedpush.Distributor."

    private let object: RemoteObject

    /// Selects the distributor `preferred` or, if that is `nil`, the first running or else activatable one.
    init(on bus: Bus, preferred: String?) async throws {
        let connection = try bus.connection()
        let activatable: [String] = try await connection.call(.toBus("ListActivatableNames")).decode(at: 0)
        let names =
            try await connection.names(startingWith: Self.busNamePrefix)
            + activatable.filter { $0.hasPrefix(Self.busNamePrefix) }.sorted()
        let remedy = "install one, such as KUnifiedPush"
        guard let name = preferred.map({ Self.busNamePrefix + $0 }) ?? names.first else {
            throw ProvisoError(
                .unavailable, "no UnifiedPush distributor (\(Self.busNamePrefix)*) is running; \(remedy)")
        }
        object = DBusService(name, on: bus, title: "the UnifiedPush distributor", remedy: remedy)
            .object("/org/unifiedpush/Distributor", interface: "org.unifiedpush.Distributor2")
    }

    /// Signals when a distributor starts or exits.
    static func subscribeToChanges(on bus: Bus) async throws -> AsyncStream<Void> {
        try await bus.connection().changes(ofNamesStartingWith: busNamePrefix)
    }

    /// Returns the distributor's unique bus name, which changes when it restarts, or `nil` if it is not running.
    func findNameOwner() async throws -> String? {
        try await object.service.bus.connection().owner(of: object.service.name)
    }

    /// Calls `Register`. Returns `nil` on success, and otherwise the verdict for the failure's `reason`.
    func register(service: String, token: String) async throws -> Verdict? {
        let reply: [String: String] = try await object.call(
            "Register", .properties(["service": .string(service), "token": .string(token)]))
        guard reply["success"] != "REGISTRATION_SUCCEEDED" else { return nil }
        switch reply["reason"] {
        case "NETWORK": return .unmet("the distributor has no network")
        case "ACTION_REQUIRED": return .unmet("the distributor needs attention from its user")
        case "UNAUTHORIZED": return .refused("the distributor does not allow this application")
        case let reason:
            return .unknown(
                "the distributor failed to register the application: \(reason ?? "it gave no reason")")
        }
    }
}
