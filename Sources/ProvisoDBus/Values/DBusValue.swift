@_spi(Providers) import ProvisoSystem

/// A value of any D-Bus type. Strings, object paths and signatures are validated when a message is sent.
public enum DBusValue: Hashable, Sendable {
    /// `y`
    case byte(UInt8)
    /// `b`
    case bool(Bool)
    /// `n`
    case int16(Int16)
    /// `q`
    case uint16(UInt16)
    /// `i`
    case int32(Int32)
    /// `u`
    case uint32(UInt32)
    /// `x`
    case int64(Int64)
    /// `t`
    case uint64(UInt64)
    /// `d`
    case double(Double)
    /// `s`
    case string(String)
    /// `o`
    case objectPath(String)
    /// `g`
    case signature(String)
    /// `h`
    case descriptor(FileDescriptor)
    /// An array and its element signature, which cannot be inferred from an empty array.
    case array(of: String, [DBusValue])
    /// A structure of at least one field.
    case structure([DBusValue])
    /// A dictionary entry. A D-Bus dictionary is an array of entries.
    indirect case entry(key: DBusValue, value: DBusValue)
    /// `v`
    indirect case variant(DBusValue)

    /// Creates an array of strings, `as`.
    public static func strings(_ strings: [String]) -> DBusValue { .array(of: "s", strings.map(string)) }

    /// Creates a dictionary of variants, `a{sv}`, sorted by key.
    public static func properties(_ properties: [String: DBusValue]) -> DBusValue {
        let entries = properties.sorted { $0.key < $1.key }
        return .array(of: "{sv}", entries.map { .entry(key: .string($0), value: .variant($1)) })
    }

    /// The signature of the value's type.
    public var typeSignature: String {
        switch self {
        case .byte: "y"
        case .bool: "b"
        case .int16: "n"
        case .uint16: "q"
        case .int32: "i"
        case .uint32: "u"
        case .int64: "x"
        case .uint64: "t"
        case .double: "d"
        case .string: "s"
        case .objectPath: "o"
        case .signature: "g"
        case .descriptor: "h"
        case .variant: "v"
        case .array(let element, _): "a" + element
        case .structure(let fields): "(" + fields.map(\.typeSignature).joined() + ")"
        case .entry(let key, let value): "{" + key.typeSignature + value.typeSignature + "}"
        }
    }

    /// Decodes the value, unwrapping any variants. Throws `invalidSignature` if its D-Bus type does not match `type`.
    public func decode<Value: DBusDecodable>(_ type: Value.Type = Value.self) throws(DBusError) -> Value {
        if case .variant(let inner) = self { return try inner.decode() }
        guard let value = Value(dbus: self) else {
            throw DBusError(
                .invalidSignature, "expected \(Value.self) but got the D-Bus type '\(typeSignature)'")
        }
        return value
    }
}
