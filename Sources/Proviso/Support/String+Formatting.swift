@_spi(Providers) extension StringProtocol {
    /// The string with control and bidirectional formatting characters escaped, so that it is safe to display.
    public var controlEscaped: String {
        var result = ""
        for scalar in unicodeScalars {
            switch scalar.value {
            case 0x09: result += "\\t"
            case 0x0A: result += "\\n"
            case 0x0D: result += "\\r"
            case 0..<0x20, 0x7F...0x9F, 0x061C, 0x200B, 0x200E, 0x200F, 0x2028...0x202E, 0x2066...0x2069:
                result += "\\u{\(String(scalar.value, radix: 16))}"
            default: result.unicodeScalars.append(scalar)
            }
        }
        return result
    }

    /// The string for use in a message: truncated to 200 characters, escaped like `controlEscaped`, and in single
    /// quotes.
    public var quoted: String { "'\(prefix(200).controlEscaped)\(dropFirst(200).isEmpty ? "" : "…")'" }

    /// The string without leading and trailing whitespace and byte order marks.
    public var trimmed: String {
        let isText: (Character) -> Bool = { !$0.isWhitespace && $0 != "\u{FEFF}" }
        guard let start = firstIndex(where: isText), let end = lastIndex(where: isText) else { return "" }
        return String(self[start...end])
    }

    /// The string with `&`, `<` and `>` escaped, for XML and notification markup.
    public var markupEscaped: String {
        var result = ""
        for scalar in unicodeScalars {
            switch scalar {
            case "&": result += "&amp;"
            case "<": result += "&lt;"
            case ">": result += "&gt;"
            default: result.unicodeScalars.append(scalar)
            }
        }
        return result
    }

    /// Returns ` (did you mean 'x'?)` for the closest match in `candidates`, or an empty string if there is none.
    public func suggestion(from candidates: some Sequence<String>) -> String {
        closestMatch(in: candidates, allowsPrefix: true).map { " (did you mean \($0.quoted)?)" } ?? ""
    }

    /// Returns the string with its middle replaced by ` […cut…] ` if it has more than `limit` Unicode scalars.
    public func truncatingMiddle(to limit: Int) -> String {
        let scalars = Array(unicodeScalars)
        guard scalars.count > limit else { return String(self) }
        let retainedCount = Swift.max(0, limit - 9)
        let start = String.UnicodeScalarView(scalars.prefix(retainedCount - retainedCount / 2))
        let end = String.UnicodeScalarView(scalars.suffix(retainedCount / 2))
        return String(start) + " […cut…] " + String(end)
    }

    /// Returns the candidate, other than `self`, with the lowest edit distance, if that is at most 3 and at most half
    /// the length of `self`. If `allowsPrefix` is true, a candidate that starts with `self` has a distance of 1.
    func closestMatch(in candidates: some Sequence<String>, allowsPrefix: Bool) -> String? {
        let input = Array(prefix(64).lowercased().utf8)
        let ranked = candidates.filter { $0 != self }.map { name in
            let isPrefix = allowsPrefix && input.count > 1 && name.utf8.starts(with: input)
            return (isPrefix ? 1 : editDistance(to: name), name)
        }
        return ranked.min(by: <).flatMap { $0.0 <= Swift.min(3, input.count / 2) ? $0.1 : nil }
    }

    /// Returns the case-insensitive Levenshtein distance between the first 64 characters of `self` and `name`.
    func editDistance(to name: String) -> Int {
        let source = prefix(64).lowercased().utf8
        let target = name.lowercased().utf8
        var row = Array(0...target.count)
        for (rowIndex, byte) in source.enumerated() {
            var diagonal = rowIndex
            row[0] = rowIndex + 1
            for (column, targetByte) in target.enumerated() {
                let substitution = diagonal + (byte == targetByte ? 0 : 1)
                diagonal = row[column + 1]
                row[column + 1] = Swift.min(substitution, diagonal + 1, row[column] + 1)
            }
        }
        return row[target.count]
    }
}
