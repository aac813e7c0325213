@_spi(Providers) import ProvisoSystem

/// SplitMix64, so that a failing case can be run again from its seed.
package struct SeededGenerator: RandomNumberGenerator {
    private var state: UInt64

    package init(seed: Int) { state = UInt64(seed) }

    /// Returns `defaultCount` multiplied by `PROVISO_TEST_SCALE`.
    package static func scaledCaseCount(_ defaultCount: Int) -> Int {
        defaultCount * (environmentValue("PROVISO_TEST_SCALE").flatMap { Int($0) } ?? 1)
    }

    package mutating func next() -> UInt64 {
        state &+= 0x9E37_79B9_7F4A_7C15
        let mixed = (state ^ state >> 30) &* 0xBF58_476D_1CE4_E5B9
        let remixed = (mixed ^ mixed >> 27) &* 0x94D0_49BB_1331_11EB
        return remixed ^ remixed >> 31
    }

    package mutating func randomInteger(in range: ClosedRange<Int>) -> Int {
        .random(in: range, using: &self)
    }

    package mutating func randomBool(percentTrue percent: Int) -> Bool {
        randomInteger(in: 1...100) <= percent
    }

    package mutating func randomElement<Element>(of elements: [Element]) -> Element {
        elements[randomInteger(in: 0...elements.count - 1)]
    }

    /// Returns a concatenation of a parser's `tokens` and of common edge cases.
    package mutating func randomText(from tokens: [String]) -> String {
        let edgeCases = [
            "", " ", "\0", "\r\n", "\u{FEFF}", "é", "\u{301}", "٣", "½", "-", ".", ":", "0",
            "99999999999999999999", "1e9",
        ]
        return (0..<randomInteger(in: 0...6)).map { _ in
            randomElement(of: randomBool(percentTrue: 75) ? tokens : edgeCases)
        }.joined()
    }
}
