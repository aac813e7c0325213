import Proviso
import ProvisoDBus

/// An operation that shows a message with buttons and returns the response. Alert operations are mutually exclusive.
public struct AlertOperation: ConfigurableOperation {
    /// Observers of the operation.
    public var observers: [any OperationObserver] = []
    private var addedConditions: [any OperationCondition] = []
    private let alert: Alert

    /// Creates an alert with one to three `buttons`. After `timeout`, it is closed and the result is `.unanswered`.
    public init(
        _ title: String, body: String = "", buttons: [String] = ["OK"], icon: String = "dialog-information",
        timeout: Duration = .defaultPromptTimeout, via channel: PromptChannel = .auto, bus: Bus = .session
    ) {
        alert = Alert(
            title: title, body: body, buttons: buttons, icon: icon, timeout: timeout, channel: channel,
            server: NotificationServer(bus: bus))
    }

    /// The conditions that must hold before it runs. They always include `MutuallyExclusive<AlertOperation>`.
    public var conditions: [any OperationCondition] {
        get { addedConditions + [MutuallyExclusive<AlertOperation>()] }
        set { addedConditions = newValue.filter { !($0 is MutuallyExclusive<AlertOperation>) } }
    }

    /// Shows the alert and returns the response. Throws if the alert is invalid or cannot be shown.
    public func execute(_ context: OperationContext) async throws -> AlertResponse {
        do {
            return try await context.clock.limit(to: alert.timeout) {
                try await alert.present(via: alert.selectRoute(for: context.subject), for: context.subject)
            }
        } catch is TimeoutError {
            return .unanswered
        }
    }
}
