@_spi(Providers) import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests `Duration` parsing and formatting, and `String` escaping.
struct ParsingAndEscapingTests {
    @Test(arguments: [
        ("90s", 90), ("1h30m", 5400), ("7d", 604_800), (" 1H 30 Min\r\n", 5400), ("1.5h", 5400), ("0", 0),
        ("\u{FEFF}2 hours", 7200),
    ])
    func parsesDurationsLeniently(text: String, seconds: Int) throws {
        #expect(try Duration(parsing: text) == .seconds(seconds))
    }

    @Test(arguments: [
        ("5", "lacks a unit"), ("1h30", "lacks a unit"), ("5mim", "did you mean 'min'"),
        ("", "not a duration"), ("-1s", "not a duration"), ("3651d", "limit"),
    ])
    func invalidDurationErrorDescribesCause(text: String, expectedMessage: String) {
        let error = #expect(throws: RequestError.self) { try Duration(parsing: text) }
        #expect(error?.description.contains(expectedMessage) == true)
    }

    @Test func parsedRandomDurationsRoundTrip() throws {
        var random = SeededGenerator(seed: 1)
        let tokens = ["1", "30", "0.5", "d", "h", "m", "s", "ms", "inf", "nan"]
        for _ in 0..<SeededGenerator.scaledCaseCount(5000) {
            guard let duration = try? Duration(parsing: random.randomText(from: tokens)) else { continue }
            #expect(try Duration(parsing: duration.text) == duration)
        }
    }

    @Test func controlCharactersAndMarkupAreEscaped() {
        #expect("a\r\n\u{1B}[2J\u{202E}é\0".controlEscaped == "a\\r\\n\\u{1b}[2J\\u{202e}é\\u{0}")
        #expect("<\u{338}&>".markupEscaped == "&lt;\u{338}&amp;&gt;")
    }
}
