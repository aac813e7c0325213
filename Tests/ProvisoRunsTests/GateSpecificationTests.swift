import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

struct GateSpecificationTests {
    private func parseGate(_ arguments: [String]) throws(RequestError) -> GateSpecification {
        try GateSpecification(ParsedArguments(arguments, options: CommandOption.gate + [.while]))
    }

    @Test func orAndWithApplyToPrecedingConditionOrLock() throws {
        let gate = try parseGate(
            "--if AC-Power --or battery:60 --with Key=a=B --lock Disk --with slots=2 --while=online --or-not x --wait Forever"
                .split(separator: " ").map(String.init))
        let terms = gate.clauses.map { $0.terms.map { ($0.isNegated ? "!" : "") + $0.request.word } }
        #expect(terms == [["ac-power", "battery:60"], ["online", "!x"]])
        #expect(gate.clauses.map(\.isSustained) == [false, true])
        #expect(gate.requests.map(\.options) == [[:], ["key": "a=B"], [:], [:]])
        #expect(gate.locks == [try ResourceName("disk"): 2])
        #expect(gate.wait == .forever)
    }

    @Test(arguments: [
        (["--or", "a"], "must follow --if"), (["--if", "a", "--lock", "l", "--or", "b"], "must follow --if"),
        (["--with", "a=b"], "must follow"), (["--if", "a", "--with", "b"], "KEY=VALUE"),
        (["--if"], "needs a value"), (["--lock", "--no-prompt"], "needs a value"),
        (["--if", ""], "needs a condition"), (["--unles", "a", "--wiat", "1s"], "did you mean '--wait'"),
        (["--IF", "a"], "did you mean '--if'"), (["--no-prompt=1"], "takes no value"),
        (["-xyz"], "no option '-xyz'"), (["--lock", "a", "--with", "slot=2"], "did you mean 'slots'"),
        (Array(repeating: "--no-prompt", count: 2001), "at most 2000"),
    ])
    func usageErrorsIncludeRemedy(arguments: [String], expectedMessage: String) {
        let error = #expect(throws: RequestError.self) { try parseGate(arguments) }
        #expect(error?.description.contains(expectedMessage) == true)
    }

    @Test func randomArgumentsThrowOrPreserveEveryCondition() {
        var random = SeededGenerator(seed: 1)
        let conditions = ["--if", "--unless", "--or", "--or-not", "--while"]
        for _ in 0..<SeededGenerator.scaledCaseCount(5000) {
            let arguments = (0..<random.randomInteger(in: 0...6)).map { index in
                index % 2 == 0 && random.randomBool(percentTrue: 90)
                    ? random.randomElement(of: conditions + ["--with", "--lock", "--wait", "--name"])
                    : random.randomText(from: ["a", "=", "slots", "5s", "--"])
            }
            let parsed = ParsedArguments(arguments, options: CommandOption.gate + [.while])
            guard let gate = try? GateSpecification(parsed), parsed.operands.isEmpty else { continue }
            let nameOptionCount = arguments.count { $0 == "--lock" || $0 == "--name" }
            #expect(gate.requests.count >= arguments.count(where: conditions.contains) - nameOptionCount)
        }
    }
}
