/// A permission that the system or a user can grant, such as a polkit action or camera access.
public protocol Capability: Hashable, Sendable {
    /// The capability's name in reports.
    var name: String { get }

    /// Returns whether the system supports the capability. The default derives this from ``status(_:)``.
    func isAvailable(_ context: ConditionContext) async -> Bool

    /// Returns the authorization status without prompting.
    func status(_ context: ConditionContext) async throws -> AuthorizationStatus

    /// Requests authorization, prompting if necessary, and returns the new status. Cancelling the task closes the
    /// prompt.
    func request(_ context: ConditionContext) async throws -> AuthorizationStatus

    /// Subscribes to changes of the status, as ``OperationCondition/changes(_:)`` does.
    func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>?
}

extension Capability {
    /// Returns `false` if ``status(_:)`` throws or returns ``AuthorizationStatus/unavailable(_:)``.
    public func isAvailable(_ context: ConditionContext) async -> Bool {
        switch try? await status(context) {
        case nil, .unavailable: false
        case .authorized, .notDetermined, .denied: true
        }
    }

    /// Returns `nil`, so the status is polled.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? { nil }
}

/// The authorization status of a ``Capability``. Each case carries a user-facing reason.
public enum AuthorizationStatus: Hashable, Sendable {
    /// The capability is granted.
    case authorized(String)
    /// The decision requires a prompt.
    case notDetermined(String)
    /// A user or a policy denied the capability.
    case denied(String)
    /// No user can be prompted, or the capability does not exist.
    case unavailable(String)

    /// The verdict that corresponds to this status.
    public var verdict: Verdict {
        switch self {
        case .authorized(let reason): .satisfied(reason)
        case .notDetermined(let reason): .unmet(reason)
        case .denied(let reason): .refused(reason)
        case .unavailable(let reason): .unknown(reason)
        }
    }
}
