import ProvisoRuns
import ProvisoTasks
import TestSupport
import Testing

struct ShellTokenizerTests {
    @Test(arguments: [
        ("exec '/opt/my tool' -x /a", ["/opt/my tool"]),
        ("A=1 a; b && c | d &\n(e)", ["a", "b", "c", "d", "e"]),
        ("if ! a; then b; else . /c; fi", ["a", "b", "/c", "fi"]),
        ("a \"$(b 'x;y')\" `c` # d", ["b", "c", "a"]),
        (">/out 2>&1 a <in", ["a"]), ("a 'b; c' \"d; e\" f\\; g \\\n h", ["a"]),
        ("[ -e x ] || /b\"i\"n/x", ["[", "/bin/x"]),
    ])
    func identifiesCommandNames(text: String, commands: [String]) {
        let commandTokens = ShellTokenizer(text).tokens.filter(\.isCommand)
        #expect(commandTokens.map(\.text).sorted() == commands.sorted())
        #expect(commandTokens.allSatisfy { $0.isLiteral })
    }

    @Test(arguments: ["$HOME/x", "\"$a\"", "/home/*/x", "$(echo x)", "`echo x`", "~user/x", "/hom[e]/x"])
    func commandNameWithExpansionIsNotLiteral(text: String) {
        #expect(ShellTokenizer(text).tokens.contains { $0.isCommand && !$0.isLiteral })
    }

    @Test func quotedArgumentsRoundTripAsOneCommand() {
        var random = SeededGenerator(seed: 2)
        for _ in 0..<SeededGenerator.scaledCaseCount(2000) {
            let fragments = ["a", " ", "'", "\"", "$(", ")", "`", "\\", ";", "\n", "#", ">", "*", "~"]
            let arguments = [random.randomText(from: fragments), random.randomText(from: fragments)]
            _ = ShellTokenizer(arguments[0])
            let tokens = ShellTokenizer("exec x " + arguments.map(\.shellQuoted).joined(separator: " "))
                .tokens
            #expect(tokens.map(\.text) == ["exec", "x"] + arguments && tokens.filter(\.isCommand).count == 1)
        }
    }
}
