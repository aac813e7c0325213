@_spi(Providers) import Proviso
import ProvisoDBus

/// The value of a D-Bus property, or a manifest value to compare it with.
enum PropertyValue: Hashable, Sendable, Decodable, CustomStringConvertible {
    case bool(Bool)
    case number(Double)
    case string(String)
    case list([PropertyValue])

    /// The placeholder for the condition's argument.
    static let placeholder: PropertyValue = .string("$1")

    /// Returns `nil` for a structure, a dictionary, a file descriptor or an array of those.
    init?(_ value: DBusValue) {
        switch value {
        case .bool(let flag): self = .bool(flag)
        case .byte(let number): self = .number(Double(number))
        case .int16(let number): self = .number(Double(number))
        case .uint16(let number): self = .number(Double(number))
        case .int32(let number): self = .number(Double(number))
        case .uint32(let number): self = .number(Double(number))
        case .int64(let number): self = .number(Double(number))
        case .uint64(let number): self = .number(Double(number))
        case .double(let number): self = .number(number)
        case .string(let text), .objectPath(let text), .signature(let text): self = .string(text)
        case .variant(let inner): self.init(inner)
        case .array(let signature, let members) where !signature.contains(where: "{(h".contains):
            self = .list(members.compactMap(PropertyValue.init))
        case .array, .structure, .entry, .descriptor: return nil
        }
    }

    init(from decoder: any Decoder) throws {
        let container = try decoder.singleValueContainer()
        guard
            let value = (try? container.decode(String.self)).map(Self.string)
                ?? (try? container.decode(Bool.self)).map(Self.bool)
                ?? (try? container.decode(Double.self)).map(Self.number)
                ?? (try? container.decode([Self].self)).map(Self.list)
        else {
            throw DecodingError.dataCorruptedError(
                in: container, debugDescription: "it must be a string, a number, true, false or a list")
        }
        self = value
    }

    var description: String {
        switch self {
        case .bool(let flag): "\(flag)"
        case .number(let number): Int64(exactly: number).map(String.init) ?? "\(number)"
        case .string(let text): text.quoted
        case .list(let members):
            "[\(members.prefix(20).map(\.description).joined(separator: ", "))\(members.count > 20 ? ", …" : "")]"
        }
    }

    /// The name of the value's type in error messages.
    var typeName: String {
        switch self {
        case .bool: "true or false"
        case .number: "a number"
        case .string: "text"
        case .list: "a list"
        }
    }

    /// Returns whether `other` has the same type. An empty list is comparable with any list.
    func isComparable(with other: PropertyValue) -> Bool {
        guard case (.list(let left), .list(let right)) = (self, other) else {
            return typeName == other.typeName
        }
        return zip(left, right).allSatisfy { $0.isComparable(with: $1) }
    }
}
