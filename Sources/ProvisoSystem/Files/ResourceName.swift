@_spi(Providers) import Proviso

/// The validated name of a lock or a run. It is case-insensitive, and surrounding white space is ignored.
public struct ResourceName: Hashable, Sendable, CustomStringConvertible {
    /// The name, in lower case.
    public let description: String

    /// Normalizes `text`. Throws unless it then has 1 to 80 bytes and no control characters.
    public init(_ text: String) throws(RequestError) {
        description = text.trimmed.lowercased()
        guard (1...80).contains(description.utf8.count), description.controlEscaped == description else {
            throw RequestError("invalid name \(text.quoted): use 1 to 80 bytes and no control characters")
        }
    }

    /// The name as a unique, single path component: `%`, `/` and a leading `.` are percent-encoded.
    package var fileName: String {
        description.unicodeScalars.enumerated().map { index, scalar in
            let isReserved = scalar == "%" || scalar == "/" || (scalar == "." && index == 0)
            return isReserved ? "%" + String(scalar.value, radix: 16) : String(scalar)
        }.joined()
    }
}

extension String {
    /// The 64-bit FNV-1a hash. Unlike the result of `Hasher`, it is the same in every process.
    package var stableHash: UInt64 {
        utf8.reduce(0xCBF2_9CE4_8422_2325) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }
    }
}
