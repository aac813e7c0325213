import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem

/// A client of the systemd user manager or system manager, through D-Bus and `systemctl`.
package struct ServiceManager: Sendable {
    private static let name: String = "org.freedesktop.systemd1"
    /// The timeout of a query whose result is optional.
    private static let queryTimeout: Duration = .seconds(5)

    private let scope: RuntimeScope

    package init(_ scope: RuntimeScope) { self.scope = scope }

    private var service: DBusService {
        scope == .user
            ? DBusService(Self.name, on: .session, title: "your systemd", remedy: "log in")
            : DBusService(Self.name, on: .system, title: "systemd", remedy: "boot with it")
    }

    private var manager: RemoteObject {
        service.object("/org/freedesktop/systemd1", interface: Self.name + ".Manager")
    }

    private var scopeOption: String { scope == .user ? "--user" : "--system" }

    /// Whether the manager is running.
    ///
    /// Falls back to `systemctl`, because the manager connects to the session bus shortly after the bus starts, and a
    /// server may have no session bus.
    package var isRunning: Bool {
        get async {
            if await isOnBus { return true }
            return (try? await runSystemctl("show", "--property=Version")) != nil
        }
    }

    /// Whether the manager owns its D-Bus name, which is required for reading unit properties.
    var isOnBus: Bool { get async { await service.isRunning } }

    /// Whether `systemctl is-system-running` reports `stopping` (a shutdown or a logout), or `nil` if the query fails.
    package var isStopping: Bool? {
        get async {
            let result = try? await Subprocess(["systemctl", scopeOption, "is-system-running"]).run(
                timeout: Self.queryTimeout, clock: .system)
            return result.flatMap { $0.output.isEmpty ? nil : $0.output.trimmed == "stopping" }
        }
    }

    /// Whether the manager keeps running after the user's last logout (`loginctl enable-linger`).
    package var isLingerEnabled: Bool {
        scope == .system
            || (try? Directory.list("/var/lib/systemd/linger").contains(UserAccount.current().name)) == true
    }

    /// The manager's current `Environment` property, which units inherit, or `nil` if the query fails.
    package var environment: [String: String]? {
        get async {
            let assignments = try? await OperationClock.system.limit(to: Self.queryTimeout) {
                try await manager.property("Environment", as: [String].self)
            }
            return assignments.map {
                Dictionary($0.compactMap { try? TaskEnvironment.parseAssignment($0) }) { $1 }
            }
        }
    }

    /// The manager's umask from `/proc/PID/status`, which units inherit, or `nil` if it cannot be read.
    package var umask: mode_t? {
        get async {
            guard let pid = try? await service.bus.connection().subject(of: Self.name).pid else { return nil }
            let line = FileDescriptor.text(of: "/proc/\(pid)/status")?.split(separator: "\n", maxSplits: 4)
                .first { $0.hasPrefix("Umask:") }
            return line?.split(separator: "\t").last.flatMap { mode_t($0, radix: 8) }
        }
    }

    /// Returns the `NextElapseUSecRealtime` property of `timer`, or `nil` if it is unset or cannot be read.
    func nextElapse(of timer: String) async -> Date? {
        let unit = object(of: timer, interface: "Timer")
        guard let time = try? await unit.property("NextElapseUSecRealtime", as: UInt64.self), time != 0,
            time != .max
        else { return nil }
        return Date(timeIntervalSince1970: Double(time) / 1e6)
    }

    /// Returns whether the `ActiveState` of `unit` is `active` or `activating`.
    func isActive(_ unit: String) async -> Bool {
        let state = try? await object(of: unit, interface: "Unit").property("ActiveState", as: String.self)
        return state == "active" || state == "activating"
    }

    /// Enqueues a start job for `unit` in job mode `fail`: if the unit or the manager is stopping, this throws instead
    /// of replacing the stop job.
    package func start(_ unit: String) async throws {
        guard await isOnBus else {
            return try await runSystemctl("start", "--no-block", "--job-mode=fail", unit)
        }
        let _: String = try await manager.call("StartUnit", .string(unit), .string("fail"))
    }

    /// Returns the D-Bus value of an `Exec*` property that runs `program` with `arguments`.
    package static func makeCommand(_ program: String, _ arguments: [String], mayFail: Bool) -> DBusValue {
        let argv = DBusValue.strings(["proviso"] + arguments)
        return .array(of: "(sasb)", [.structure([.string(program), argv, .bool(mayFail)])])
    }

    /// Enqueues a start job for a transient unit named `prefix-RANDOM.type` (`StartTransientUnit`). The unit is unloaded
    /// even if it fails.
    package func startTransient(_ prefix: String, type: String, properties: [String: DBusValue]) async throws
    {
        let unit = "\(prefix)-\(String(UInt32.random(in: 0 ... .max), radix: 16)).\(type)"
        let allProperties = properties.merging(["CollectMode": .string("inactive-or-failed")]) { $1 }
        let list = allProperties.map { DBusValue.structure([.string($0), .variant($1)]) }
        let _: String = try await manager.call(
            "StartTransientUnit", .string(unit), .string("fail"), .array(of: "(sv)", list),
            .array(of: "(sa(sv))", []))
    }

    /// Runs `systemd-run --collect` with `arguments`, so that the unit is unloaded even if it fails.
    package func runTransient(_ arguments: [String]) async throws {
        try await Self.run(["systemd-run", scopeOption, "--quiet", "--collect"] + arguments)
    }

    func runSystemctl(_ arguments: String...) async throws { try await runSystemctl(arguments) }

    /// Runs `systemctl` with `arguments`. Throws if it exits with a nonzero status.
    func runSystemctl(_ arguments: [String]) async throws {
        try await Self.run(["systemctl", scopeOption, "--quiet"] + arguments)
    }

    /// Returns the D-Bus object of `unit`. Its path escapes each non-alphanumeric byte as `_XX`.
    private func object(of unit: String, interface: String) -> RemoteObject {
        let escaped = unit.utf8.map { Character(Unicode.Scalar($0)) }.map {
            $0.isLetter || $0.isNumber ? "\($0)" : "_" + String($0.asciiValue ?? 0, radix: 16)
        }
        return service.object(
            "/org/freedesktop/systemd1/unit/" + escaped.joined(), interface: "\(Self.name).\(interface)")
    }

    private static func run(_ arguments: [String]) async throws {
        let result = try await Subprocess(arguments).run(timeout: nil, clock: .system)
        guard result.status == .exited(0) else {
            throw ProvisoError(
                .subprocessFailed, "\(arguments[0]) \(result.status): \(result.errorMessage ?? "")")
        }
    }
}
