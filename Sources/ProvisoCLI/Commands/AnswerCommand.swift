@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoNotifications

extension Subcommand {
    static let answer: Subcommand = Subcommand(
        name: "answer", synopsis: "[[NUMBER] LABEL]",
        summary: "Answer a pending desktop prompt, or list the pending prompts",
        details:
            "NUMBER is required only if several prompts are pending. The exit status is 1 if there is no such prompt.",
        operandKind: .choices(["yes", "no", "later"]), operandCount: 0...2
    ) { arguments in
        let prompts = try await PendingPrompt.listAll()
        let listing = Table.format(
            prompts.map { ["\($0.number)", $0.question, $0.buttonLabels.joined(separator: "/")] })
        guard let label = arguments.operands.last else {
            try Console.print(prompts.isEmpty ? "No question is open." : listing.joined(separator: "\n"))
            return .exited(0)
        }
        let number = arguments.operands.dropLast().first?.trimmed
        let matches = prompts.filter { number == nil || number == "\($0.number)" }
        guard let prompt = matches.first else {
            Console.printError("no question\(number.map { " with the number \($0.quoted)" } ?? "") is open")
            return .exited(1)
        }
        guard matches.count == 1 else {
            throw RequestError(
                .missingValue, "several questions are open; give the number, which 'proviso answer' lists")
        }
        try await prompt.answer(label)
        return .exited(0)
    }
}
