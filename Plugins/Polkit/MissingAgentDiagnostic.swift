import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem

/// Builds the verdict reason for an authorization check that found no authentication agent.
///
/// An agent serves one login session, and also the user's systemd services, which polkit maps to the graphical session.
enum MissingAgentDiagnostic {
    /// Returns the reason for `subject`, with a remedy that depends on how it was started.
    static func makeReason(for subject: Subject?, on bus: Bus) async -> String {
        guard let subject, let service = await findLaunchingService(of: subject, on: bus) else {
            return
                "polkit needs a password, but no authentication agent is running; start one, or use a terminal"
        }
        return "polkit needs a password, but \(service) is outside the desktop's session, where no dialog "
            + "can be shown; use a systemd user timer, or a terminal"
    }

    /// Returns the system unit or PAM service, such as cron, that started `subject`. It is `nil` for a graphical
    /// session, for a systemd user service, and if the lookup fails.
    private static func findLaunchingService(of subject: Subject, on bus: Bus) async -> String? {
        guard let cgroup = subject.controlGroup, !cgroup.contains("/user@"), let unit = subject.unit
        else { return nil }
        guard unit.hasPrefix("session-") else { return cgroup.hasPrefix("/system.slice/") ? unit : nil }
        let name = "org.freedesktop.login1"
        let logind = DBusService(name, on: bus, title: "logind", remedy: "start it")
        let manager = logind.object("/org/freedesktop/login1", interface: name + ".Manager")
        guard let path: String = try? await manager.call("GetSessionByPID", .uint32(UInt32(subject.pid)))
        else { return nil }
        return try? await logind.object(path, interface: name + ".Session").readProperties {
            ["x11", "wayland", "mir"].contains(try $0.decode("Type", as: String.self))
                ? nil : try $0.decode("Service")
        }
    }
}
