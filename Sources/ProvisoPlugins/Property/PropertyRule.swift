@_spi(Providers) import Proviso
import ProvisoDBus

/// The `property` object of a manifest: a D-Bus property, and its required value or range.
struct PropertyRule: Hashable, Sendable, Decodable {
    /// The value of the key `property.bus`.
    enum BusType: String, CaseIterable {
        case system
        case session
    }

    let bus: BusType
    let service: String
    let path: String
    let interface: String
    let name: String
    let equals: PropertyValue?
    let atLeast: PropertyValue?
    let atMost: PropertyValue?
    let absent: String?

    init(from decoder: any Decoder) throws {
        let validKeys = [
            "bus", "service", "path", "interface", "name", "equals", "atLeast", "atMost", "absent",
        ]
        let keys = try ManifestContainer(decoder, validKeys: validKeys)
        let busType = try keys.requireString("bus", example: "system")
        do { bus = try BusType(parsing: busType, for: "it") } catch {
            throw ManifestError("has an invalid value for the key 'property.bus': \(error)")
        }
        service = try keys.requireString("service", example: "org.freedesktop.UPower")
        path = try keys.requireString("path", example: "/org/freedesktop/UPower")
        interface = try keys.requireString("interface", example: "org.freedesktop.UPower")
        name = try keys.requireString("name", example: "LidIsClosed")
        equals = try keys["equals"]
        atLeast = try keys["atLeast"]
        atMost = try keys["atMost"]
        absent = try keys["absent"]
        guard (equals == nil) != (atLeast == nil && atMost == nil) else {
            throw ManifestError(
                "requires either the key 'property.equals', or one or both of 'property.atLeast' and 'property.atMost'"
            )
        }
        for (key, bound) in [("atLeast", atLeast), ("atMost", atMost)] {
            guard let bound, bound != .placeholder, !bound.isComparable(with: .number(0)) else { continue }
            throw ManifestError(
                "has the wrong type for the key 'property.\(key)'; it must be a number, or \"$1\"")
        }
        do { try object.validate() } catch {
            throw ManifestError(
                "has an invalid value under the key 'property': \(error); 'busctl introspect' lists the valid names"
            )
        }
    }

    var object: RemoteObject {
        DBusService(
            service, on: bus == .system ? .system : .session, title: "the service",
            remedy: "start it, or check its name and its bus"
        ).object(path, interface: interface)
    }

    var usesArgument: Bool { [equals, atLeast, atMost].contains(.placeholder) }

    /// Returns whether `value` satisfies the rule, with the argument of `request` substituted for "$1". Throws
    /// `RequestError` if the types cannot be compared.
    func isSatisfied(by value: PropertyValue, request: ConditionRequest) throws -> Bool {
        if equals == .placeholder {
            switch value {
            case .string(let text): return text.trimmed.lowercased() == request.argument.trimmed.lowercased()
            case .bool(let flag): return try flag == request.parseValue(request.argument, as: "the argument")
            case .number(let number):
                return try number == request.parseValue(request.argument, as: "the argument")
            case .list: break
            }
        } else if let equals, equals.isComparable(with: value) {
            return equals == value
        } else if equals == nil, case .number(let number) = value {
            let (lower, upper) = try bounds(for: request)
            return lower <= number && number <= upper
        }
        throw RequestError(
            "\(name) is \(value), which is \(value.typeName), but the manifest compares it with \(equals?.typeName ?? "a number"); change the manifest"
        )
    }

    /// Returns the inclusive range of `atLeast` and `atMost`. Throws if a bound is "$1" and the argument of `request`
    /// is not a number.
    func bounds(for request: ConditionRequest) throws -> (lower: Double, upper: Double) {
        func resolveBound(_ bound: PropertyValue) throws -> Double {
            if case .number(let number) = bound { return number }
            return try request.parseValue(request.argument, as: "the argument")
        }
        return (try atLeast.map(resolveBound) ?? -.infinity, try atMost.map(resolveBound) ?? .infinity)
    }
}
