import CDBus
@_spi(Providers) import Proviso

/// Rejects outgoing messages that would make libdbus abort the process or make the bus close the connection.
struct MessageValidator {
    /// The maximum message size in bytes, which is half of the system bus's default limit.
    static let sizeLimit: Int = 16 << 20
    static let descriptorLimit: Int = 16
    static let depthLimit: Int = 32

    /// An estimate of the serialized size in bytes, which allows 16 per value for its header and padding.
    private var size: Int
    private var descriptorCount: Int = 0

    static func validate(_ message: DBusMessage) throws(DBusError) {
        try requireValid(message.destination, "bus name", dbus_validate_bus_name)
        try requireValid(message.path, "object path", dbus_validate_path)
        try requireValid(message.interface, "interface name", dbus_validate_interface)
        try requireValid(message.member, "member name", dbus_validate_member)
        try requireValid(message.errorName, "error name", dbus_validate_error_name)
        if message.path?.hasPrefix("/org/freedesktop/DBus/Local") == true
            || message.interface?.hasPrefix("org.freedesktop.DBus.Local") == true
        {
            throw makeError("org.freedesktop.DBus.Local is reserved")
        }
        var validator = MessageValidator(size: message.path?.utf8.count ?? 0)
        for argument in message.arguments { try validator.validateCompleteType(argument, depth: 0) }
        try requireValid(message.signature, "signature", dbus_signature_validate)
    }

    static func validate(rule: SignalRule) throws(DBusError) {
        try requireValid(rule.sender, "bus name", dbus_validate_bus_name)
        try requireValid(rule.path, "object path", dbus_validate_path)
        try requireValid(rule.interface, "interface name", dbus_validate_interface)
        try requireValid(rule.member, "member name", dbus_validate_member)
        try requireValid(rule.firstArgument, "interface name", dbus_validate_interface)
    }

    /// Validates a value that must be a single complete type: a message argument or the content of a variant.
    private mutating func validateCompleteType(_ value: DBusValue, depth: Int) throws(DBusError) {
        try validate(value, depth: depth)
        try requireValid(value.typeSignature, "type", dbus_signature_validate_single)
    }

    /// Adds the length of `text` to `size`, and validates it with `check`.
    private mutating func validateText(_ text: String, _ kind: String, _ check: Validator) throws(DBusError) {
        size += text.utf8.count
        try requireValid(text, kind, check)
    }

    private mutating func validate(_ value: DBusValue, depth: Int) throws(DBusError) {
        guard depth <= Self.depthLimit else { throw makeError("nesting depth exceeds 32 levels") }
        size += 16
        switch value {
        case .string(let text): try validateText(text, "D-Bus string", dbus_validate_utf8)
        case .objectPath(let text): try validateText(text, "object path", dbus_validate_path)
        case .signature(let text): try validateText(text, "signature", dbus_signature_validate)
        case .descriptor: descriptorCount += 1
        case .array(let signature, let elements):
            size += signature.utf8.count
            try requireValid("a" + signature, "array type", dbus_signature_validate_single)
            for element in elements {
                try validate(element, depth: depth + 1)
                guard element.typeSignature == signature else {
                    throw makeError("expected element type '\(signature)', got '\(element.typeSignature)'")
                }
            }
        case .structure(let fields):
            for field in fields { try validate(field, depth: depth + 1) }
        case .entry(let key, let value):
            try validate(key, depth: depth + 1)
            try validate(value, depth: depth + 1)
        case .variant(let inner): try validateCompleteType(inner, depth: depth + 1)
        case .byte: size -= 15
        case .bool, .int16, .uint16, .int32, .uint32, .int64, .uint64, .double: break
        }
        guard size <= Self.sizeLimit, descriptorCount <= Self.descriptorLimit else {
            throw DBusError(.limitsExceeded, "message exceeds 16 MiB or 16 file descriptors")
        }
    }
}

private typealias Validator = (UnsafePointer<CChar>?, UnsafeMutablePointer<CDBus.DBusError>?) -> dbus_bool_t

/// Throws `invalidArguments` if `text` contains NUL or fails `check`. `kind` names the field in the error message.
private func requireValid(_ text: String?, _ kind: String, _ check: Validator) throws(DBusError) {
    guard let text else { return }
    if text.utf8.contains(0) {
        throw makeError("\(text.quoted) contains a NUL character, which D-Bus does not allow")
    }
    if check(text, nil) == 0 { throw makeError("\(text.quoted) is not a valid \(kind)") }
}

private func makeError(_ message: String) -> DBusError { DBusError(.invalidArguments, message) }
