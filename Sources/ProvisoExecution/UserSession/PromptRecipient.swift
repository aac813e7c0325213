import Glibc
import ProvisoDBus
@_spi(Providers) import ProvisoLogin
@_spi(Providers) import ProvisoSystem

/// The user who receives this process's prompts and notifications.
enum PromptRecipient: Equatable {
    /// The user that this process runs as.
    case currentUser
    /// The user at the active seat. This applies in the system scope, and to root without a desktop session.
    case seatUser(uid: UInt32)
    /// The recipient would be the seat user, but the seat has no active user session.
    case vacantSeat

    /// Finds the recipient for a run in `scope`.
    static func find(in scope: RuntimeScope) async throws -> PromptRecipient {
        guard scope == .user else { return try await findSeatUser() }
        guard geteuid() == 0, await !hasOwnDesktop else { return .currentUser }
        // Without logind there is no seat.
        return (try? await findSeatUser()) ?? .currentUser
    }

    private static func findSeatUser() async throws -> PromptRecipient {
        try await Seats().activeUID.map(seatUser) ?? .vacantSeat
    }

    /// Whether this process has a display or a notification daemon. A session bus alone is not sufficient, because root
    /// also has one in an SSH session.
    private static var hasOwnDesktop: Bool {
        get async {
            guard let bus = try? Bus.session.connection() else { return false }
            if (environmentValue("DISPLAY") ?? environmentValue("WAYLAND_DISPLAY")) != nil { return true }
            return (try? await bus.owner(of: "org.freedesktop.Notifications")) != nil
        }
    }
}
