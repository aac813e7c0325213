import FoundationEssentials
import Glibc

extension Date {
    /// Formats the date with the `strftime` pattern `format`, in local time if `isLocal` is true and otherwise in UTC.
    package func text(as format: String, isLocal: Bool) -> String {
        var time = time_t(timeIntervalSince1970.rounded(.down))
        var components = tm()
        var text = [UInt8](repeating: 0, count: 64)
        _ = isLocal ? localtime_r(&time, &components) : gmtime_r(&time, &components)
        let length = strftime(&text, text.count, format, &components)
        return String(decoding: text.prefix(length), as: UTF8.self)
    }
}

/// The `version` key of a stored file, which distinguishes a newer format from a corrupt file.
struct VersionHeader: Decodable { let version: Int }

extension JSONDecoder {
    /// Decodes `bytes` with ISO 8601 dates, as ``JSONEncoder/proviso`` writes them.
    package static func read<Value: Decodable>(
        _ type: Value.Type = Value.self, from bytes: some Sequence<UInt8>
    ) throws -> Value {
        let decoder = JSONDecoder()
        decoder.dateDecodingStrategy = .iso8601
        return try decoder.decode(type, from: Data(bytes))
    }
}

extension JSONEncoder {
    /// The encoder for everything that Proviso stores or prints.
    package static var proviso: JSONEncoder {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
        // `.iso8601` produces the same text, but is slower: it first creates a calendar and loads the time zone.
        encoder.dateEncodingStrategy = .custom { date, encoder in
            var container = encoder.singleValueContainer()
            try container.encode(date.text(as: "%FT%TZ", isLocal: false))
        }
        return encoder
    }
}
