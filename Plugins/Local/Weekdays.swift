@_spi(Providers) import Proviso

/// A set of days of the week.
struct Weekdays: Hashable, Sendable, CustomStringConvertible {
    static let all: Weekdays = Weekdays(days: Set(0..<7))
    private static let names: [String] = [
        "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday",
    ]

    /// The day indices, from 0 for Monday to 6 for Sunday.
    private let days: Set<Int>

    /// The days in a form that ``init(parsing:)`` accepts.
    var description: String {
        days.sorted().filter { !days.contains($0 - 1) }.map { first in
            let last = (first..<7).prefix(while: days.contains).last ?? first
            let bounds = [first, last].map { String(Self.names[$0].prefix(3)) }
            return first == last ? bounds[0] : bounds.joined(separator: last == first + 1 ? "," : "-")
        }.joined(separator: ",")
    }

    /// Returns whether the set contains `day` modulo 7, where 0 is Monday. `day` may be negative.
    func contains(_ day: Int) -> Bool { days.contains((day % 7 + 7) % 7) }

    /// Returns the index of the day whose name starts with `text`, which must have at least two characters.
    private static func parseDay(_ text: Substring) throws(RequestError) -> Int {
        let token = text.trimmed.lowercased()
        guard token.count >= 2,
            let day = names.firstIndex(where: { ($0.lowercased() + "s").hasPrefix(token) })
        else {
            let hint = token.suggestion(from: names + names.map { String($0.prefix(3)) })
            throw RequestError(
                "\(text.trimmed.quoted) is not a day\(hint); write days like Mon-Fri or Sat,Sun")
        }
        return day
    }
}

extension Weekdays {
    /// Parses a list such as `Mon-Fri`, `Sat, Sun`, `fri..mon` or `weekends`.
    init(parsing text: String) throws(RequestError) {
        var days: Set<Int> = []
        let list = text.lowercased().replacing("..", with: "-").replacing("weekday", with: "mon-friday")
            .replacing("weekend", with: "sat-sunday")
        for item in list.split(separator: ",", omittingEmptySubsequences: false) {
            let bounds = item.split(
                omittingEmptySubsequences: false, whereSeparator: TimeWindow.dashes.contains)
            guard bounds.count <= 2 else {
                throw RequestError("\(item.trimmed.quoted) is not a range of days; write it like Mon-Fri")
            }
            let first = try Self.parseDay(bounds[0])
            let last = try Self.parseDay(bounds[bounds.count - 1])
            days.formUnion((first...last + (last < first ? 7 : 0)).map { $0 % 7 })
        }
        self.init(days: days)
    }
}
