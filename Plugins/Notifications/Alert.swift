@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// The user's response to an alert.
public enum AlertResponse: Hashable, Sendable {
    /// The user chose the button at this index.
    case button(Int)
    /// The user dismissed the alert.
    case dismissed
    /// The alert expired or was closed without user action.
    case unanswered
}

/// Where a prompt is shown.
public enum PromptChannel: String, CaseIterable, ParameterValue {
    /// On the terminal, on the desktop or on both, depending on which are available.
    case auto
    /// Only in a notification.
    case notification
    /// Only on the terminal.
    case terminal
}

/// A message with buttons.
struct Alert: Hashable, Sendable {
    /// GNOME Shell shows at most three actions.
    static let maxButtonCount: Int = 3
    static let maxTextBytes: Int = 8192

    let title: String
    let body: String
    let buttons: [String]
    let icon: String
    let timeout: Duration
    let channel: PromptChannel
    let server: NotificationServer
    /// A description of the requester, which replaces the one derived from the subject.
    var origin: String?

    /// The lines of `body`, with control characters escaped.
    var bodyLines: [String] {
        let lines = body.split(omittingEmptySubsequences: false) { $0 == "\n" || $0 == "\r\n" }
        return body.isEmpty ? [] : lines.map(\.controlEscaped)
    }

    /// The labels of `buttons`, with control characters escaped.
    var escapedLabels: [String] { buttons.map(\.controlEscaped) }

    /// Throws unless there are 1 to `maxButtonCount` distinct, non-empty labels and each text fits in `maxTextBytes`.
    func validate() throws(RequestError) {
        let labels = Set(buttons.map { $0.trimmed.lowercased() })
        guard (1...Self.maxButtonCount).contains(buttons.count), labels.count == buttons.count,
            !labels.contains("")
        else {
            throw RequestError("a prompt needs one to three buttons, with distinct, non-empty labels")
        }
        guard ([title, body, icon] + buttons).allSatisfy({ $0.utf8.count <= Self.maxTextBytes }) else {
            throw RequestError(
                .limitExceeded, "a prompt's title, body, icon or label exceeds \(Self.maxTextBytes) bytes")
        }
    }

    func describeRequester(_ subject: Subject) -> String { (origin ?? subject.origin()).controlEscaped }

    /// Returns the index of the button whose label equals `input` or is the only one with that prefix, ignoring case.
    func findButtonIndex(matching input: String) -> Int? {
        let labels = buttons.map { $0.trimmed.lowercased() }
        let input = input.trimmed.lowercased()
        let matches = labels.indices.filter { !input.isEmpty && labels[$0].hasPrefix(input) }
        return labels.firstIndex(of: input) ?? (matches.count == 1 ? matches.first : nil)
    }
}
