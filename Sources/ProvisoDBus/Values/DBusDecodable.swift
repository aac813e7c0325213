/// A Swift type that ``DBusValue/decode(_:)`` can produce.
public protocol DBusDecodable: Sendable {
    /// Converts `value`, or returns `nil` if its D-Bus type does not match.
    init?(dbus value: DBusValue)
}

extension DBusValue: DBusDecodable {
    /// Accepts any D-Bus type.
    public init?(dbus value: DBusValue) { self = value }
}

extension Bool: DBusDecodable {
    /// Accepts `b`.
    public init?(dbus value: DBusValue) {
        guard case .bool(let flag) = value else { return nil }
        self = flag
    }
}

extension UInt8: DBusDecodable {
    /// Accepts `y`.
    public init?(dbus value: DBusValue) {
        guard case .byte(let number) = value else { return nil }
        self = number
    }
}

extension Int32: DBusDecodable {
    /// Accepts `i`.
    public init?(dbus value: DBusValue) {
        guard case .int32(let number) = value else { return nil }
        self = number
    }
}

extension Int64: DBusDecodable {
    /// Accepts `x`.
    public init?(dbus value: DBusValue) {
        guard case .int64(let number) = value else { return nil }
        self = number
    }
}

extension UInt32: DBusDecodable {
    /// Accepts `u`.
    public init?(dbus value: DBusValue) {
        guard case .uint32(let number) = value else { return nil }
        self = number
    }
}

extension UInt64: DBusDecodable {
    /// Accepts `t`.
    public init?(dbus value: DBusValue) {
        guard case .uint64(let number) = value else { return nil }
        self = number
    }
}

extension Double: DBusDecodable {
    /// Accepts `d`.
    public init?(dbus value: DBusValue) {
        guard case .double(let number) = value else { return nil }
        self = number
    }
}

extension String: DBusDecodable {
    /// Accepts `s`, `o` and `g`.
    public init?(dbus value: DBusValue) {
        switch value {
        case .string(let text), .objectPath(let text), .signature(let text): self = text
        default: return nil
        }
    }
}

extension Array: DBusDecodable where Element: DBusDecodable {
    /// Accepts an array's elements or a structure's fields.
    public init?(dbus value: DBusValue) {
        switch value {
        case .array(_, let members), .structure(let members):
            guard let decoded = try? members.map({ try $0.decode(Element.self) }) else { return nil }
            self = decoded
        default:
            return nil
        }
    }
}

extension Dictionary: DBusDecodable where Key: DBusDecodable, Value: DBusDecodable {
    /// Accepts a dictionary.
    public init?(dbus value: DBusValue) {
        guard case .array(let signature, let entries) = value, signature.hasPrefix("{") else { return nil }
        self.init()
        for case .entry(let key, let value) in entries {
            guard let key = try? key.decode(Key.self), let value = try? value.decode(Value.self) else {
                return nil
            }
            self[key] = value
        }
    }
}

extension [DBusValue] {
    /// Decodes the value at `index`. Throws `invalidSignature` if `index` is out of range or the type does not match.
    public func decode<Value: DBusDecodable>(at index: Int, as type: Value.Type = Value.self)
        throws(DBusError) -> Value
    {
        guard indices.contains(index) else {
            throw DBusError(.invalidSignature, "expected at least \(index + 1) values but got \(count)")
        }
        return try self[index].decode()
    }
}

extension [String: DBusValue] {
    /// Decodes the value for `key`. Throws `invalidSignature` if `key` is missing or the type does not match.
    public func decode<Result: DBusDecodable>(_ key: String, as type: Result.Type = Result.self)
        throws(DBusError) -> Result
    {
        guard let value = self[key] else {
            throw DBusError(.invalidSignature, "the property \(key) is missing")
        }
        do { return try value.decode() } catch {
            throw DBusError(.invalidSignature, "the property \(key): \(error.message)")
        }
    }
}
