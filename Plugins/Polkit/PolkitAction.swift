import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem

/// A polkit action, as a capability: `AuthorizedFor(.polkit("org.example.backup"))`.
public struct PolkitAction: Capability {
    /// Selects the polkit subject whose authorization is checked.
    public enum Party: Hashable, Sendable {
        /// The process on whose behalf the operation runs. The current process is identified by its unique bus name.
        case requester
        /// The requester's parent process, so that a temporary authorization outlives the requester. It falls back to
        /// the requester if the parent is a service manager or belongs to another user.
        case parent
        /// The requester or, if polkit retains the action's authorization, the shell or script that started this
        /// process, so that its next command needs no password.
        case requesterOrShell
        /// The given process.
        case process(Subject)
        /// The client with this unique name on the system bus, such as the sender of a method call.
        case busName(String)
    }

    private static let minimumHumanResponseTime: Duration = .seconds(1)
    private static let retryInterval: Duration = .seconds(2)

    fileprivate let id: String
    fileprivate let party: Party
    fileprivate let authority: PolkitAuthority
    fileprivate let acceptsRetained: Bool

    /// "polkit:" and the action.
    public var name: String { "polkit:\(id)" }

    /// Calls `CheckAuthorization` without user interaction.
    public func status(_ context: ConditionContext) async throws -> AuthorizationStatus {
        let result = try await checkNoninteractively(context).result
        if let denial = denyIfRetained(result) { return denial }
        if result.isAuthorized { return .authorized("polkit authorizes it") }
        return result.isChallenge
            ? .notDetermined("polkit needs a password") : .denied("polkit's policy forbids it")
    }

    /// Calls `CheckAuthorization` with user interaction. If the session has no authentication agent, it runs
    /// `pkttyagent` on the terminal.
    public func request(_ context: ConditionContext) async throws -> AuthorizationStatus {
        let subject =
            party == .requesterOrShell
            ? try await checkNoninteractively(context).subject : try resolveSubject(context)
        var result = try await checkInteractively(subject, context)
        if result.isChallenge, let process = subject.knownProcess, process.isAtOurTerminal {
            result = try await TTYAuthenticationAgent.run(for: process) {
                try await authority.check(id, for: subject, interactively: true)
            }
        }
        if let denial = denyIfRetained(result) { return denial }
        if result.isAuthorized { return .authorized("polkit authorizes it") }
        if result.wasDismissed { return .denied("the password dialog was dismissed") }
        guard result.isChallenge else {
            return .denied("polkit refused: authentication failed or is not allowed")
        }
        let reason = await MissingAgentDiagnostic.makeReason(for: subject.knownProcess, on: authority.bus)
        return .unavailable(reason)
    }

    /// Signals when polkit emits `Changed`.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await authority.subscribeToChanges()
    }

    /// Returns a denial if polkit retains the authorization and `acceptsRetained` is false, and otherwise `nil`.
    private func denyIfRetained(_ result: AuthorizationResult) -> AuthorizationStatus? {
        guard result.isRetained, !acceptsRetained else { return nil }
        return .denied(
            "polkit would retain this authorization, and extend it to other requests; have its rule for \(id) return a result without _KEEP"
        )
    }

    /// Checks the authorization without prompting, and returns the result with the subject that it applies to. For
    /// `.requesterOrShell`, that is the calling shell if authentication is required and would be retained.
    private func checkNoninteractively(_ context: ConditionContext) async throws
        -> (subject: PolkitSubject, result: AuthorizationResult)
    {
        let requester = try resolveSubject(context)
        let result = try await authority.check(id, for: requester, interactively: false)
        guard party == .requesterOrShell, result.isChallenge, result.isRetained, context.subject == .current,
            let shell = context.subject.callingShell
        else { return (requester, result) }
        return (.process(shell), try await authority.check(id, for: .process(shell), interactively: false))
    }

    /// Checks the authorization, and lets the session's authentication agent prompt.
    ///
    /// Plasma's agent fails immediately while it shows another dialog, and polkit reports that like a wrong password.
    /// No signal reports that the other dialog has closed, so a failure within `minimumHumanResponseTime` is retried.
    private func checkInteractively(_ subject: PolkitSubject, _ context: ConditionContext) async throws
        -> AuthorizationResult
    {
        var hasNotified = false
        while true {
            let start = OperationClock.system.now
            let result = try await authority.check(id, for: subject, interactively: true)
            guard !result.isAuthorized, !result.isChallenge, !result.wasDismissed,
                OperationClock.system.now - start < Self.minimumHumanResponseTime,
                try await authority.check(id, for: subject, interactively: false).isChallenge
            else { return result }
            if !hasNotified { context.notice("\(name): waiting for another password dialog to close") }
            hasNotified = true
            try await OperationClock.system.sleep(for: Self.retryInterval)
        }
    }

    private func resolveSubject(_ context: ConditionContext) throws -> PolkitSubject {
        let requester: PolkitSubject =
            context.subject == .current ? .currentConnection : .process(context.subject)
        switch party {
        case .requester, .requesterOrShell: return requester
        case .parent: return context.subject.sameUserParent.map(PolkitSubject.process) ?? requester
        case .process(let subject): return .process(subject)
        case .busName(let name): return .busName(name)
        }
    }
}

extension Capability where Self == PolkitAction {
    /// Returns the capability for the polkit action `id`.
    ///
    /// - Parameters:
    ///   - id: The action identifier.
    ///   - subject: The subject whose authorization is checked.
    ///   - details: Values for `action.lookup` in rules and for `$(key)` in the message. Only root may pass any.
    ///   - acceptsRetained: Whether to accept a temporary authorization, which polkit applies regardless of `details`.
    ///   - bus: The system bus.
    public static func polkit(
        _ id: String, subject: PolkitAction.Party = .requester, details: [String: String] = [:],
        acceptsRetained: Bool = true, bus: Bus = .system
    ) -> PolkitAction {
        PolkitAction(
            id: id, party: subject, authority: PolkitAuthority(bus: bus, details: details),
            acceptsRetained: acceptsRetained)
    }
}
