import FoundationEssentials
@_spi(Providers) import Proviso
import ProvisoDBus
import ProvisoRunStore

/// The D-Bus interface of the gate service: its names, members and value encodings.
enum GateInterface {
    static let name: String = "org.proviso.Proviso1"
    static let path: String = "/org/proviso/Proviso1"

    static let members: [InterfaceMember] = [
        .method("Check", in: ["gate": "as"], out: ["verdict": "s", "conditions": "a(sss)"]),
        .method("Acquire", in: ["gate": "as"], out: ["verdict": "s", "conditions": "a(sss)", "lease": "u"]),
        .method("Release", in: ["lease": "u"]),
        .method("Fail", in: ["lease": "u", "reason": "s"]),
        .method("ListConditions", out: ["conditions": "a(ssssa{ss})"]),
        .method("ListRuns", out: ["runs": "a(sssux)"]),
        .signal("Lost", ["lease": "u", "reason": "s"]),
    ]
    static let signatures: [String: String] = members.inputSignatures

    /// Returns the `verdict` and `conditions` output arguments of `Check` and `Acquire`.
    static func encode(_ report: GateReport) -> [DBusValue] {
        let rows = report.conditions.map {
            encodeStrings($0.name, $0.verdict.kind.rawValue, $0.verdict.reason)
        }
        return [.string(report.verdict.kind.rawValue), .array(of: "(sss)", rows.map(DBusValue.structure))]
    }

    /// Returns the reply to `ListConditions`. If a plugin failed to load, its error replaces its help text.
    static func encode(_ descriptions: [ProviderDescription]) -> DBusValue {
        let rows = descriptions.map { provider in
            let options = (provider.options ?? [:]).sorted(by: <).map {
                DBusValue.entry(key: .string($0.controlEscaped), value: .string($1.controlEscaped))
            }
            let help = provider.fault ?? provider.help
            return encodeStrings(provider.name, provider.usage, help, provider.source ?? "")
                + [.array(of: "{ss}", options)]
        }
        return .array(of: "(ssssa{ss})", rows.map(DBusValue.structure))
    }

    /// Returns the reply to `ListRuns`.
    static func encode(_ runs: [RunRecord]) -> DBusValue {
        let rows = runs.map { run in
            encodeStrings(run.name, run.state.rawValue, run.detail ?? "")
                + [.uint32(UInt32(clamping: run.pid)), .int64(Int64(run.requested.timeIntervalSince1970))]
        }
        return .array(of: "(sssux)", rows.map(DBusValue.structure))
    }

    /// Returns a `Lost` signal addressed to the unique bus name `holder`.
    static func makeLostSignal(_ lease: UInt32, reason: String, to holder: String) -> DBusMessage {
        .signal("Lost", of: name, at: path, to: holder, [.uint32(lease)] + encodeStrings(reason))
    }

    /// Encodes `strings` with control characters escaped, because a plugin's text can contain NUL, which D-Bus forbids.
    private static func encodeStrings(_ strings: String...) -> [DBusValue] {
        strings.map { .string($0.controlEscaped) }
    }
}

extension DBusError.Name {
    static let invalidGate: DBusError.Name = .init(GateInterface.name + ".Error.InvalidGate")
    static let notAllowed: DBusError.Name = .init(GateInterface.name + ".Error.NotAllowed")
    static let unknownLease: DBusError.Name = .init(GateInterface.name + ".Error.UnknownLease")
    static let cancelled: DBusError.Name = .init(GateInterface.name + ".Error.Cancelled")
}
