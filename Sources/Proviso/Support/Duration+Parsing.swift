@_spi(Providers) extension Duration {
    private static let units: [(names: [String], milliseconds: Int64)] = [
        (["w", "week", "weeks"], 604_800_000),
        (["d", "day", "days"], 86_400_000),
        (["h", "hr", "hrs", "hour", "hours"], 3_600_000),
        (["m", "min", "mins", "minute", "minutes"], 60_000),
        (["s", "sec", "secs", "second", "seconds"], 1000),
        (["ms"], 1),
    ]
    private static let maxMilliseconds: Double = 3650 * 86_400_000

    /// Parses a duration such as `90s`, `5m`, `1h30m` or `7d`.
    ///
    /// - Throws: `RequestError` if `text` is malformed or ambiguous, or exceeds 3650 days.
    public init(parsing text: String) throws(RequestError) {
        let remedy = "write it like 90s, 5m, 1h30m or 7d"
        // In systemd time spans, `M` means months. Together with hours or seconds it can only mean minutes.
        if case let units = text.split(whereSeparator: { !$0.isLetter }), units.contains("M"),
            !units.contains(where: { $0.lowercased().hasPrefix("h") || $0.lowercased().hasPrefix("s") })
        {
            throw RequestError(
                "the M in \(text.quoted) could be minutes or months; write 1m for a minute, or 30d for a month"
            )
        }
        var remainder = Substring(text.trimmed.lowercased())
        var total = 0.0
        while remainder != "0" || total > 0 {
            let number = remainder.prefix { $0.isASCII && ($0.isNumber || $0 == ".") }
            remainder = remainder.dropFirst(number.count).drop(while: \.isWhitespace)
            let name = String(remainder.prefix(while: \.isLetter))
            remainder = remainder.dropFirst(name.count).drop(while: \.isWhitespace)
            guard let amount = Double(number), !name.isEmpty || remainder.isEmpty else {
                throw RequestError("\(text.quoted) is not a duration; \(remedy)")
            }
            guard let unit = Self.units.first(where: { $0.names.contains(name) }) else {
                let problem = name.isEmpty ? "lacks a unit" : "has the unknown unit \(name.quoted)"
                let hint =
                    name.hasPrefix("mo")
                    ? " (a month is 30d)" : name.suggestion(from: Self.units.flatMap(\.names))
                throw RequestError("the duration \(text.quoted) \(problem)\(hint); \(remedy)")
            }
            total += amount * Double(unit.milliseconds)
            if remainder.isEmpty { break }
        }
        guard total <= Self.maxMilliseconds else {
            throw RequestError(
                .limitExceeded, "the duration \(text.quoted) is longer than the limit of 3650d")
        }
        self = .milliseconds(Int64(total.rounded()))
    }

    /// The duration in the format of `init(parsing:)`, truncated to milliseconds, such as `1h30m`.
    public var text: String {
        var remainder = Int64(clamping: max(attoseconds, 0) / 1_000_000_000_000_000)
        var text = ""
        for unit in Self.units.dropFirst() where remainder >= unit.milliseconds {
            text += "\(remainder / unit.milliseconds)\(unit.names[0])"
            remainder %= unit.milliseconds
        }
        return text.isEmpty ? "0s" : text
    }
}
