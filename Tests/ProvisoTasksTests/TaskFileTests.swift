import Proviso
import ProvisoRuns
import ProvisoTasks
import TestSupport
import Testing

struct TaskFileTests {
    private func parseTask(_ text: String) throws -> SavedTask {
        try SavedTask(TaskName("Backup"), TaskFile(Array(text.utf8), at: "b.task"), in: .user)
    }

    @Test(arguments: [
        "\u{FEFF}while ac-power\r\nkeep-awake\r\nrun a # b\r\n+ c\r\n",
        "  # note\n\n\tWHILE\t=\tac-power  \n--Keep-Awake\n--run=a # b\n+ c",
    ])
    func parserNormalizesBOMLineEndingsCaseAndWhitespace(text: String) throws {
        let task = try parseTask(text)
        let plan = try task.makePlan()
        #expect(try task.hasSameSettings(as: parseTask("while ac-power\nkeep-awake\nrun a # b\n+ c\n")))
        #expect(plan.command.last == Array("a # b\n c".utf8))
        #expect(plan.keepsOutput && plan.notificationPolicy == .failure)
        #expect(plan.gate.name?.description == "backup")
        #expect(plan.gate.locks.keys.map(\.description) == ["backup"])
    }

    @Test(arguments: [
        ("run a\nwhlie x", "line 2: unknown key 'whlie' (did you mean 'while'?)"),
        ("on-loss pause\nwait 5\nwhile x\nrun a", "line 2: the duration '5'"),
        ("run a\n\non-loss pause", "line 3: --on-loss has no effect"),
        ("retry\nrun a", "line 1: retry needs a value"), ("keep-awake yes\nrun a", "takes no value"),
        ("+a", "line 1"), ("run a\nrun b", "line 2: run is given twice"), ("if x", "no 'run' setting"),
        ("name x\nrun a", "named by its file"), ("run a\0", "line 1: this is not UTF-8"),
        ("run " + String(repeating: "a", count: 70_000), "64 KiB"),
    ])
    func parseErrorIncludesLocationAndRemedy(text: String, expectedMessage: String) {
        let error = #expect(throws: RequestError.self) { try parseTask(text) }
        #expect(error?.description.hasPrefix("b.task") == true)
        #expect(error?.description.contains(expectedMessage) == true)
    }

    @Test(arguments: ["run a\rif x\r", "run a\rif x\n"])
    func carriageReturnSeparatesLines(text: String) throws {
        #expect(try parseTask(text).file.settings.map(\.value) == ["a", "x"])
    }

    @Test func serializationRoundTripsOrThrows() throws {
        var random = SeededGenerator(seed: 1)
        var serializedCount = 0
        let fragments = ["a", "a", "=", "\n", "\r", " ", "+", "#", "%", "'", "-", "\u{301}"]
        for _ in 0..<SeededGenerator.scaledCaseCount(2000) {
            let value = random.randomText(from: fragments)
            _ = try? parseTask(value)
            guard let text = try? TaskFile.serialize([(.description, value), (.run, "x")]) else { continue }
            serializedCount += 1
            let parsedSetting = try TaskFile(Array(text.utf8), at: "b.task")[.description]
            #expect(parsedSetting.map { Array($0.value.utf8) } == Array(value.utf8))
        }
        #expect(serializedCount > 200)
    }

    @Test(arguments: [
        ("15m", "*:0/15:00"), ("6h", "0/6:00:00"), ("1d", "daily"), ("1w", "weekly"), ("60m", "0/1:00:00"),
        ("03:00", "03:00"), ("7m", nil), ("2d", nil), ("0", nil),
    ])
    func convertsDurationToCalendarExpression(text: String, calendar: String?) {
        #expect((try? Schedule.calendar(for: text)) == calendar)
    }

    @Test(arguments: ["", "../a", "a b", "a@b", "a.b", "-a", "é", String(repeating: "a", count: 65)])
    func rejectsInvalidTaskName(text: String) {
        #expect(throws: RequestError.self) { try TaskName(text) }
    }
}
