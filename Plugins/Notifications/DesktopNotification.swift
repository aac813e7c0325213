@_spi(Providers) import Proviso
import ProvisoDBus

/// An informational desktop notification. Once posted, it outlives the process that sent it.
public struct DesktopNotification: Sendable {
    private let title: String
    private let body: String
    private let isUrgent: Bool

    /// Creates a notification. If `isUrgent` is true, it has critical urgency and stays visible until dismissed.
    public init(_ title: String, body: String = "", isUrgent: Bool = false) {
        self.title = title
        self.body = body
        self.isUrgent = isUrgent
    }

    /// Calls `Notify` on the notification daemon. Throws if no daemon can be started or the call fails.
    public func post(on bus: Bus = .session) async throws {
        let server = NotificationServer(bus: bus)
        let info = try await server.readInfo()
        let _: UInt32 = try await server.object.call(
            "Notify", .string(NotificationServer.appName), .uint32(0),
            .string(icon), .string(title.controlEscaped), .string(formatBody(for: info)), .strings([]),
            .properties(["urgency": .byte(isUrgent ? 2 : 1)]), .int32(-1))
    }

    /// Shows it with `buttons` until the user responds. Cancelling the task closes it.
    ///
    /// - Throws: An error if there is no notification daemon, or if that exits first.
    @_spi(Providers)
    public func show(buttons: [String], on bus: Bus = .session) async throws -> AlertResponse {
        let server = NotificationServer(bus: bus)
        let info = try await server.readInfo()
        let notification = NotificationServer.Notification(
            summary: title.controlEscaped, body: formatBody(for: info), icon: icon,
            buttons: info.capabilities.contains("actions") ? buttons : [], timeout: nil)
        return try await server.show(notification, on: info)
    }

    private var icon: String { isUrgent ? "dialog-error" : "dialog-information" }

    private func formatBody(for info: NotificationServer.Info) -> String {
        let lines = body.split(separator: "\n").map(\.controlEscaped)
        let text = lines.joined(separator: info.isGnome ? " — " : "\n")
        return info.capabilities.contains("body-markup") ? text.markupEscaped : text
    }
}
