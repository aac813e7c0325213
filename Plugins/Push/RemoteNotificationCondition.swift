@_spi(Providers) import Proviso

/// Holds once a UnifiedPush distributor has assigned an endpoint, which is then in ``PushRegistration/endpoint``.
public struct RemoteNotificationCondition: OperationCondition, Hashable {
    /// "remote-notifications".
    public let name: String = "remote-notifications"
    private let registration: PushRegistration
    private let timeLimit: Duration

    /// Creates the condition. Each evaluation waits up to `timeLimit` for the endpoint.
    public init(_ registration: PushRegistration, timeLimit: Duration = .seconds(10)) {
        self.registration = registration
        self.timeLimit = timeLimit
    }

    /// Registers if that has not been done, and waits for the endpoint.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let changes = await registration.subscribeToEndpoint()
        if let failure = try await registration.register() { return failure }
        if await registration.endpoint == nil {
            _ = try? await context.clock.limit(to: timeLimit) { await changes.first { _ in true } }
        }
        return await registration.endpoint == nil
            ? .unmet("the distributor has not assigned an endpoint")
            : .satisfied("the distributor has assigned an endpoint")
    }

    /// Signals when the endpoint changes, and when a distributor starts or exits.
    ///
    /// A distributor does not report recovery from a failure, so this also signals every minute while there is no
    /// endpoint.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        let retries = AsyncStream<Void>.signalling { signal in
            let changes = await registration.subscribeToEndpoint()
            repeat {
                while await registration.endpoint == nil {
                    try await context.clock.sleep(for: .seconds(60))
                    signal()
                }
            } while await changes.contains(where: { _ in true })
        }
        return .merging([
            await registration.subscribeToEndpoint(),
            try await Distributor.subscribeToChanges(on: registration.bus), retries,
        ])
    }

    /// Whether both check the same registration.
    public static func == (left: Self, right: Self) -> Bool { left.registration === right.registration }

    /// Hashes the registration's identity.
    public func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(registration)) }
}
