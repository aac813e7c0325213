/// A builder of a manual page in roff. Its methods take plain text, and escape everything except headings.
struct ManualPage {
    private var lines: [String]

    init(_ name: String, section: Int, summary: String) {
        lines = [
            ".TH \(name.uppercased()) \(section) \"\" \"proviso \(Program.version)\"", ".ad l", ".nh",
            ".SH NAME", "\(Self.escaped(name)) \\- \(Self.escaped(summary))",
        ]
    }

    var text: String { lines.joined(separator: "\n") }

    mutating func addSection(_ title: String) { lines.append(".SH \(title)") }

    mutating func addSubsection(_ title: String) { lines.append(".SS \(title)") }

    mutating func addParagraph(_ text: String) {
        lines += [".PP"] + text.split(separator: "\n").map(Self.escaped)
    }

    /// Appends `codeLines` as a preformatted block (`.EX`).
    mutating func addCodeBlock(_ codeLines: [String]) {
        lines += [".PP", ".EX"] + codeLines.map(Self.escaped) + [".EE"]
    }

    /// Appends a tagged paragraph (`.TP`) with `term` in bold, followed by each line of `definition`.
    mutating func addDefinition(_ term: String, _ definition: [String]) {
        lines +=
            [".TP", "\\fB\(Self.escaped(term))\\fR"]
            + definition.flatMap { [".br", Self.escaped($0)] }.dropFirst()
    }

    mutating func addDefinitions(_ terms: KeyValuePairs<String, String>) {
        for (term, definition) in terms { addDefinition(term, [definition]) }
    }

    /// Escapes the characters that roff would interpret or typeset differently, including a leading period.
    private static func escaped(_ text: some StringProtocol) -> String {
        let escapes: [Character: String] = ["\\": "\\e", "-": "\\-", "'": "\\(aq", "~": "\\(ti"]
        return (text.hasPrefix(".") ? "\\&" : "") + text.map { escapes[$0] ?? String($0) }.joined()
    }
}
