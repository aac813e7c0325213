@_spi(Providers) import Proviso
import ProvisoDBus

/// Holds when the user chooses the yes button. Choosing no or dismissing the prompt gives a refused verdict.
public struct UserConfirmationCondition: OperationCondition, Hashable {
    let alert: Alert
    private let postponement: Duration?

    /// Creates the condition.
    ///
    /// - Parameters:
    ///   - question: The notification's title.
    ///   - body: Additional text, which is not interpreted as markup.
    ///   - yes: The label of the button that approves.
    ///   - no: The label of the button that refuses.
    ///   - postponement: If not `nil`, adds a Later button, which prompts again after this delay.
    ///   - icon: An icon's name or path.
    ///   - timeout: The maximum time to wait for a response.
    ///   - channel: Where to prompt.
    ///   - origin: A description of the requester. The default names the operation's subject and its working directory.
    ///   - bus: The session bus.
    public init(
        _ question: String, body: String = "", yes: String = "Yes", no: String = "No",
        later postponement: Duration? = nil,
        icon: String = "dialog-question", timeout: Duration = .defaultPromptTimeout,
        via channel: PromptChannel = .auto, origin: String? = nil, bus: Bus = .session
    ) {
        alert = Alert(
            title: question, body: body, buttons: [yes, no] + (postponement == nil ? [] : ["Later"]),
            icon: icon, timeout: timeout, channel: channel, server: NotificationServer(bus: bus),
            origin: origin)
        self.postponement = postponement
    }

    /// "confirm:" and the question.
    public var name: String { "confirm:\(alert.title)" }

    /// The maximum time to wait for a response.
    public var promptTimeout: Duration? { alert.timeout }

    /// Prompts the user if `context.mayPrompt` is true. Otherwise it only checks that a prompt could be shown.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let route = try await alert.selectRoute(for: context.subject)
        guard context.mayPrompt else { return .unmet("it has not been confirmed") }
        switch try await alert.present(via: route, for: context.subject, onProgress: context.notice) {
        case .button(0): return .satisfied("the answer was \(alert.buttons[0].quoted)")
        case .button(1): return .refused("the answer was \(alert.buttons[1].quoted)")
        case .button: return .postponed(for: postponement ?? .zero)
        case .dismissed: return .refused("the prompt was dismissed")
        case .unanswered: return .unmet("the prompt was closed without an answer")
        }
    }

    /// Signals when a notification daemon starts or exits.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        let service = alert.server.object.service
        return .merging([try await service.bus.connection().events(from: service.name)])
    }
}
