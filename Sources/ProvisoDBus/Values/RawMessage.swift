import CDBus
@_spi(Providers) import ProvisoSystem

/// Owns a reference to a libdbus message, and converts it to and from ``DBusMessage``.
///
/// It is `@unchecked Sendable` because libdbus reference counts are atomic, and a message is transferred between
/// threads but never used concurrently.
final class RawMessage: @unchecked Sendable {
    let pointer: OpaquePointer

    init(retaining pointer: OpaquePointer) { self.pointer = dbus_message_ref(pointer) }

    /// Validates and serializes `message`.
    init(_ message: DBusMessage) throws(DBusError) {
        try MessageValidator.validate(message)
        guard let pointer = dbus_message_new(message.kind.rawValue) else { throw .outOfResources }
        self.pointer = pointer
        dbus_message_set_no_reply(pointer, message.expectsReply ? 0 : 1)
        dbus_message_set_allow_interactive_authorization(
            pointer, message.allowsInteractiveAuthorization ? 1 : 0)
        dbus_message_set_auto_start(pointer, message.allowsAutoStart ? 1 : 0)
        if let text = message.destination { try check(dbus_message_set_destination(pointer, text)) }
        if let text = message.path { try check(dbus_message_set_path(pointer, text)) }
        if let text = message.interface { try check(dbus_message_set_interface(pointer, text)) }
        if let text = message.member { try check(dbus_message_set_member(pointer, text)) }
        if let text = message.errorName { try check(dbus_message_set_error_name(pointer, text)) }
        if message.replySerial != 0 { try check(dbus_message_set_reply_serial(pointer, message.replySerial)) }
        var iterator = DBusMessageIter()
        dbus_message_iter_init_append(pointer, &iterator)
        for argument in message.arguments { try append(argument, to: &iterator) }
    }

    deinit { dbus_message_unref(pointer) }

    /// The signature of its arguments.
    var signature: String { String(cString: dbus_message_get_signature(pointer)) }

    /// Decodes the arguments. The result can be dozens of times the serialized size, so read this only for a message
    /// that has a recipient.
    var arguments: [DBusValue] {
        var iterator = DBusMessageIter()
        return dbus_message_iter_init(pointer, &iterator) == 0 ? [] : readValues(&iterator)
    }

    /// The message without its arguments, or `nil` for an unknown message type, which the specification says to ignore.
    var header: DBusMessage? {
        guard let kind = DBusMessage.Kind(rawValue: dbus_message_get_type(pointer)) else { return nil }
        let text = { (string: UnsafePointer<CChar>?) in string.map { String(cString: $0) } }
        return DBusMessage(
            kind: kind, sender: text(dbus_message_get_sender(pointer)),
            destination: text(dbus_message_get_destination(pointer)),
            path: text(dbus_message_get_path(pointer)), interface: text(dbus_message_get_interface(pointer)),
            member: text(dbus_message_get_member(pointer)),
            allowsInteractiveAuthorization: dbus_message_get_allow_interactive_authorization(pointer) != 0,
            errorName: kind == .error ? text(dbus_message_get_error_name(pointer)) : nil,
            serial: dbus_message_get_serial(pointer), replySerial: dbus_message_get_reply_serial(pointer),
            expectsReply: dbus_message_get_no_reply(pointer) == 0)
    }

    private func append(_ value: DBusValue, to iterator: inout DBusMessageIter) throws(DBusError) {
        func appendBasic(_ code: Unicode.Scalar, _ value: some BitwiseCopyable) -> dbus_bool_t {
            withUnsafePointer(to: value) { dbus_message_iter_append_basic(&iterator, Int32(code.value), $0) }
        }
        func appendContainer(_ code: Unicode.Scalar, _ signature: String?, _ members: [DBusValue])
            throws(DBusError)
        {
            var inner = DBusMessageIter()
            try check(dbus_message_iter_open_container(&iterator, Int32(code.value), signature, &inner))
            do {
                for member in members { try append(member, to: &inner) }
            } catch {
                dbus_message_iter_abandon_container(&iterator, &inner)
                throw error
            }
            try check(dbus_message_iter_close_container(&iterator, &inner))
        }
        switch value {
        case .byte(let number): try check(appendBasic("y", number))
        case .bool(let flag): try check(appendBasic("b", dbus_bool_t(flag ? 1 : 0)))
        case .int16(let number): try check(appendBasic("n", number))
        case .uint16(let number): try check(appendBasic("q", number))
        case .int32(let number): try check(appendBasic("i", number))
        case .uint32(let number): try check(appendBasic("u", number))
        case .int64(let number): try check(appendBasic("x", number))
        case .uint64(let number): try check(appendBasic("t", number))
        case .double(let number): try check(appendBasic("d", number))
        case .string(let text): try check(text.withCString { appendBasic("s", $0) })
        case .objectPath(let text): try check(text.withCString { appendBasic("o", $0) })
        case .signature(let text): try check(text.withCString { appendBasic("g", $0) })
        case .descriptor(let file): try check(appendBasic("h", file.rawValue))
        case .array(let signature, let elements): try appendContainer("a", signature, elements)
        case .structure(let fields): try appendContainer("r", nil, fields)
        case .entry(let key, let value): try appendContainer("e", nil, [key, value])
        case .variant(let inner): try appendContainer("v", inner.typeSignature, [inner])
        }
    }

    private func readValues(_ iterator: inout DBusMessageIter) -> [DBusValue] {
        var values: [DBusValue] = []
        while let value = readValue(&iterator) {
            values.append(value)
            dbus_message_iter_next(&iterator)
        }
        return values
    }

    /// Decodes the value at `iterator` without advancing it. Returns `nil` at the end of the container.
    private func readValue(_ iterator: inout DBusMessageIter) -> DBusValue? {
        func readBasic() -> DBusBasicValue {
            var value = DBusBasicValue()
            dbus_message_iter_get_basic(&iterator, &value)
            return value
        }
        func readMembers() -> [DBusValue] {
            var inner = DBusMessageIter()
            dbus_message_iter_recurse(&iterator, &inner)
            return readValues(&inner)
        }
        switch Unicode.Scalar(UInt8(truncatingIfNeeded: dbus_message_iter_get_arg_type(&iterator))) {
        case "y": return .byte(readBasic().byt)
        case "b": return .bool(readBasic().bool_val != 0)
        case "n": return .int16(readBasic().i16)
        case "q": return .uint16(readBasic().u16)
        case "i": return .int32(readBasic().i32)
        case "u": return .uint32(readBasic().u32)
        case "x": return .int64(Int64(readBasic().i64))
        case "t": return .uint64(UInt64(readBasic().u64))
        case "d": return .double(readBasic().dbl)
        case "s": return .string(String(cString: readBasic().str))
        case "o": return .objectPath(String(cString: readBasic().str))
        case "g": return .signature(String(cString: readBasic().str))
        case "h": return .descriptor(FileDescriptor(owning: readBasic().fd))
        case "r": return .structure(readMembers())
        case "v": return readMembers().first.map(DBusValue.variant)
        case "e":
            let pair = readMembers()
            return pair.count == 2 ? .entry(key: pair[0], value: pair[1]) : nil
        case "a":
            guard let signature = dbus_message_iter_get_signature(&iterator) else { return nil }
            defer { dbus_free(signature) }
            return .array(of: String(cString: signature + 1), readMembers())
        default: return nil
        }
    }

    private func check(_ succeeded: dbus_bool_t) throws(DBusError) {
        if succeeded == 0 { throw .outOfResources }
    }
}

extension DBusError {
    /// The error for a libdbus function that fails without reporting a cause.
    static let outOfResources: DBusError = DBusError(
        .limitsExceeded, "out of memory or descriptors, or a descriptor is closed")
}
