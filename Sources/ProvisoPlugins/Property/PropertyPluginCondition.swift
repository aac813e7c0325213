@_spi(Providers) import Proviso
import ProvisoDBus

/// The condition that a ``PropertyPlugin`` creates for one request.
struct PropertyPluginCondition: OperationCondition, Hashable {
    let plugin: PropertyPlugin
    let request: ConditionRequest

    var name: String { request.word }
    var exclusions: [ExclusionCategory] { plugin.exclusions }
    var pollInterval: Duration { plugin.interval ?? .seconds(5) }

    private var rule: PropertyRule { plugin.rule }

    /// Reads the property and compares it. A missing object, interface or property is not a final error, because a
    /// service can export its objects shortly after it acquires its bus name.
    func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let raw: DBusValue
        do { raw = try await rule.object.property(rule.name) } catch let error as DBusError {
            if error.isServiceMissing, plugin.isUnmetWhenAbsent {
                return .unmet("\(rule.service) is not running")
            }
            guard !error.isServiceMissing, ![.disconnected, .noReply, .timedOut].contains(error.name),
                let message = await missingMemberMessage
            else { throw error }
            throw PluginError(
                plugin.description.source ?? "", "refers to a missing D-Bus object or member: \(message)")
        }
        guard let value = PropertyValue(raw) else {
            throw RequestError(
                "\(rule.name) has the D-Bus type '\(raw.typeSignature)', which a manifest cannot compare; use an executable plugin"
            )
        }
        return Verdict(
            holds: try rule.isSatisfied(by: value, request: request), reason: "\(rule.name) is \(value)")
    }

    /// Returns the property's change stream, or `nil` to request polling if the manifest sets `interval` or the
    /// property has the annotation `EmitsChangedSignal=false`.
    func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        guard plugin.interval == nil else { return nil }
        let changes = try await rule.object.propertyChanges()
        let declaration = await introspectionXML.split(separator: "<property ").dropFirst().first {
            $0.prefix { $0 != ">" }.contains("name=\"\(rule.name)\"")
        }
        let annotations = declaration?.split(separator: "</property>").first
        return annotations?.contains("EmitsChangedSignal\" value=\"false") == true ? nil : changes
    }

    /// A message that names the missing object, interface or property and lists the available ones, or `nil` if none is
    /// found to be missing.
    private var missingMemberMessage: String? {
        get async {
            let formatMessage = { (kind: String, requested: String, names: [String]) in
                "\(rule.service) has no \(kind) \(requested.quoted)\(requested.suggestion(from: names)); it has \(names.sorted().prefix(40).joined(separator: ", ").controlEscaped)"
            }
            if let names = try? await rule.object.readProperties({ Array($0.keys) }), !names.isEmpty {
                return names.contains(rule.name) ? nil : formatMessage("property", rule.name, names)
            }
            let interfaces = await introspectionXML.split(separator: "<interface name=\"").dropFirst()
                .map { String($0.prefix { $0 != "\"" }) }.filter { !$0.hasPrefix("org.freedesktop.DBus.") }
            guard interfaces.isEmpty else {
                return interfaces.contains(rule.interface)
                    ? nil : formatMessage("interface", rule.interface, interfaces)
            }
            return
                "\(rule.service) has no object \(rule.path); 'busctl \(rule.bus == .session ? "--user " : "")tree \(rule.service)' lists its objects"
        }
    }

    /// The object's introspection XML, or an empty string if `Introspect` fails.
    private var introspectionXML: String {
        get async {
            let interface = "org.freedesktop.DBus.Introspectable"
            let object = rule.object.service.object(rule.path, interface: interface)
            return (try? await object.call("Introspect")) ?? ""
        }
    }
}
