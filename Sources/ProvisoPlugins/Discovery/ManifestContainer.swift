@_spi(Providers) import Proviso

/// A keyed decoding container for a JSON object in a manifest, which rejects unknown keys.
struct ManifestContainer {
    /// A coding key that accepts any string.
    private struct Key: CodingKey {
        let stringValue: String
        var intValue: Int? { nil }

        init(stringValue: String) { self.stringValue = stringValue }
        init?(intValue: Int) { nil }
    }

    private let container: KeyedDecodingContainer<Key>

    init(_ decoder: any Decoder, validKeys: [String]) throws {
        container = try decoder.container(keyedBy: Key.self)
        if let unknownKey = container.allKeys.map(\.stringValue).filter({ !validKeys.contains($0) }).min() {
            throw ManifestError(
                "has the unknown key \(path(to: unknownKey))\(unknownKey.suggestion(from: validKeys)); the valid keys are \(validKeys.joined(separator: ", "))"
            )
        }
    }

    subscript<Value: Decodable>(key: String) -> Value? {
        get throws { try container.decodeIfPresent(Value.self, forKey: Key(stringValue: key)) }
    }

    /// Returns the trimmed string for `key`. If it is missing or empty, throws an error that suggests `example`.
    func requireString(_ key: String, example: String) throws -> String {
        guard let text = try (self[key] as String?)?.trimmed, !text.isEmpty else {
            throw ManifestError("lacks the key \(path(to: key)); add it, as in \"\(key)\": \"\(example)\"")
        }
        return text
    }

    /// Parses the string for `key` as a duration in command-line syntax, such as "30s". Returns `nil` if it is missing.
    func decodeDuration(_ key: String) throws -> Duration? {
        guard let text: String = try self[key] else { return nil }
        do { return try Duration(parsing: text) } catch {
            throw ManifestError("has an invalid value for the key \(path(to: key)): \(error.description)")
        }
    }

    private func path(to key: String) -> String {
        (container.codingPath.map(\.stringValue) + [key]).joined(separator: ".").quoted
    }
}
