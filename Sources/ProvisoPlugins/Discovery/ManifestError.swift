import FoundationEssentials
@_spi(Providers) import Proviso

/// A manifest decoding error. `PluginError` prefixes `description` with "plugin PATH".
struct ManifestError: Error, CustomStringConvertible {
    let description: String

    init(_ description: String) { self.description = description }

    /// Converts `error`, which was thrown while decoding `bytes`, to a message that names the key or the line.
    init(_ error: any Error, in bytes: [UInt8]) {
        let formatKeyPath = { (context: DecodingError.Context) in
            context.codingPath.map(\.stringValue).joined(separator: ".").quoted
        }
        switch error as? DecodingError {
        case .typeMismatch(let type, let context), .valueNotFound(let type, let context):
            let typeNames = [
                "String": "a string", "Bool": "true or false", "Array": "a list", "Dictionary": "an object",
            ]
            let expected = typeNames[String("\(type)".prefix(while: \.isLetter))] ?? "\(type)"
            description =
                context.codingPath.isEmpty
                ? "must be a JSON object"
                : "has the wrong type for the key \(formatKeyPath(context)); it must be \(expected)"
        case .dataCorrupted(let context) where !context.codingPath.isEmpty:
            description =
                "has an invalid value for the key \(formatKeyPath(context)): \(context.debugDescription)"
        case .dataCorrupted:
            description =
                "is not valid JSON\(Self.locateSyntaxError(in: bytes)); check its quotes, commas and brackets"
        default:
            description = "\(error)"
        }
    }

    /// Returns " at line N" for the syntax error in `bytes`, or an empty string if there are more than 200 lines.
    ///
    /// `JSONDecoder` does not report a position. N is the line after the longest prefix that parses once closing
    /// brackets are appended.
    private static func locateSyntaxError(in bytes: [UInt8]) -> String {
        struct AnyJSON: Decodable {}
        let lines = bytes.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
        guard lines.count <= 200 else { return "" }
        let lastValidIndex = lines.indices.last { last in
            ["", "}", "}}", "]}", "]}}", "0}", "0}}"].contains { suffix in
                let text = Data(lines[...last].joined(separator: "\n".utf8)) + Data("\n\(suffix)".utf8)
                return (try? JSONDecoder.json5.decode(AnyJSON.self, from: text)) != nil
            }
        }
        return " at line \(min(lines.count, (lastValidIndex ?? -1) + 2))"
    }
}

extension JSONDecoder {
    /// A decoder that also accepts JSON5.
    static var json5: JSONDecoder {
        let decoder = JSONDecoder()
        decoder.allowsJSON5 = true
        return decoder
    }
}
