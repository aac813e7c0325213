import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoLogin
import ProvisoNotifications
@_spi(Providers) import ProvisoSystem

/// The `confirm` condition for root. It prompts the user at the active seat, unless root has a terminal or a desktop
/// session.
struct SeatUserConfirmationCondition: OperationCondition {
    private let request: ConditionRequest
    private let scope: RuntimeScope
    /// The standard `confirm` condition, which is used when root itself is the recipient.
    private let base: any OperationCondition

    /// Returns this condition's provider if the effective user is root, and the standard `confirm` provider otherwise.
    static func provider(for scope: RuntimeScope) -> any ConditionProvider {
        geteuid() == 0 ? Provider(scope: scope) : BlockProvider.confirm
    }

    /// Wraps each standard `confirm` condition in a ``SeatUserConfirmationCondition``.
    private struct Provider: ConditionProvider {
        let scope: RuntimeScope
        let description: ProviderDescription = BlockProvider.confirm.description

        func makeCondition(_ request: ConditionRequest) throws -> any OperationCondition {
            SeatUserConfirmationCondition(
                request: request, scope: scope, base: try BlockProvider.confirm.makeCondition(request))
        }
    }

    var name: String { base.name }
    var promptTimeout: Duration? { base.promptTimeout }

    func evaluate(_ context: ConditionContext) async throws -> Verdict {
        switch try await findRecipient(context) {
        case .currentUser: try await base.evaluate(context)
        case .vacantSeat: .moot("no user is at the active seat")
        case .seatUser(let uid):
            context.mayPrompt ? try await prompt(uid, context) : .unmet("it has not been confirmed")
        }
    }

    func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await findRecipient(context) == .currentUser
            ? base.changes(context) : Seats().subscribeToChanges()
    }

    private func findRecipient(_ context: ConditionContext) async throws -> PromptRecipient {
        let channel = try request.choice("via", of: PromptChannel.self)
        return channel == .terminal || (channel != .notification && context.subject.isAtOurTerminal)
            ? .currentUser : try await .find(in: scope)
    }

    /// Prompts the user `uid` through a ``UserSessionProxy``. If the active seat user changes, cancels the prompt and
    /// returns an unmet verdict that expires immediately, so that the prompt is repeated.
    private func prompt(_ uid: UInt32, _ context: ConditionContext) async throws -> Verdict {
        let userName = UserAccount.displayName(of: uid)
        let changes = try await Seats().subscribeToChanges()
        let userSwitched = Verdict.unmet("\(userName) is no longer at the active seat").expiring(after: .zero)
        context.notice("asking \(userName), who is at the machine: \(request.argument)")
        return try await withThrowingTaskGroup(of: Verdict.self) { group in
            defer { group.cancelAll() }
            group.addTask {
                var changes = changes.makeAsyncIterator()
                while try await Seats().activeUID == uid, await changes.next() != nil {}
                return userSwitched
            }
            group.addTask {
                // A logout closes the prompt and fails the proxy. Treat that as a user switch, not as an error.
                let verdict: Verdict
                do { verdict = try await sendPrompt(to: uid, userName: userName) } catch {
                    verdict = Verdict(error)
                }
                return try await Seats().activeUID == uid ? verdict : userSwitched
            }
            return try await group.next() ?? userSwitched
        }
    }

    /// The request for the proxy. It contains only the administrator's prompt text and description, never the command.
    private var proxyRequest: UserSessionProxy.Request {
        var options = ["body": request.summary ?? ""].merging(request.options) { $1 }
        options["via"] = "notification"
        let origin = "root" + ((request.runName ?? Subject.current.unit).map { " (\($0))" } ?? "")
        return .confirm(request.argument, options: options, origin: origin)
    }

    /// Sends the prompt to the desktop of `uid`, and returns the verdict for the response.
    private func sendPrompt(to uid: UInt32, userName: String) async throws -> Verdict {
        let proxy = UserSessionProxy(uid: uid, request: proxyRequest, startupTimeout: .seconds(10))
        return switch (try await proxy.send(), try request.duration("later")) {
        case (.accepted, _): .satisfied("\(userName) answered yes")
        case (.refused, _): .refused("\(userName) answered no, or dismissed the prompt")
        case (.postponed, let delay?): .postponed(for: delay)
        case (.postponed, nil), (nil, _): .unmet("the prompt was closed without an answer")
        }
    }
}
