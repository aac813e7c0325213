@_spi(Providers) import Proviso

/// Shows an alert as a notification.
extension Alert {
    /// Shows the alert as a notification, and waits for `ActionInvoked`, `NotificationClosed` or `proviso answer`.
    func promptOnDesktop(_ info: NotificationServer.Info, for subject: Subject) async throws -> AlertResponse
    {
        try await PendingPrompt.export(self, on: server.object.service.bus) { number in
            let text = formatBody(for: info, requester: describeRequester(subject), number: number)
            return try await server.show(
                .init(
                    summary: title.controlEscaped,
                    body: info.capabilities.contains("body-markup") ? text.markupEscaped : text,
                    icon: icon.controlEscaped, buttons: escapedLabels, timeout: timeout),
                on: info)
        }
    }

    /// Returns the notification body. Daemons truncate long text silently, so it is truncated here with a visible
    /// marker. Including `number` also keeps daemons from merging prompts with the same text.
    private func formatBody(for info: NotificationServer.Info, requester: String, number: Int) -> String {
        // GNOME renders a newline as a space, and mako ellipsizes only within a paragraph.
        let isMako = info.name == "mako"
        let isOneLine = info.isGnome || isMako || bodyLines.count > 3
        let text = bodyLines.joined(separator: isOneLine ? " ↵ " : "\n")
        let body = text.truncatingMiddle(to: isMako ? 60 : 160)
        let origin =
            (body.isEmpty ? "" : body + (isOneLine ? " — " : "\n"))
            + "Asked by \(requester.truncatingMiddle(to: 80))"
        guard !info.rendersButtons else { return "\(origin) (prompt \(number))" }
        let command = "proviso answer \(number) \(escapedLabels.joined(separator: "/"))"
        return "\(isMako ? "$" : "To answer, run:") \(command)\n\(origin)"
    }
}
