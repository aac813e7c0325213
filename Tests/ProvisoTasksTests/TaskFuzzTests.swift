@_spi(Providers) import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks
import TestSupport
import Testing

struct TaskFuzzTests {
    private let sample: [UInt8] = Array(
        """
        description Trim\nallow self\nshow-output\nevery 15m\nwait 1h30m\nwhile ac-power\nor-not time:Mon 09:00-17:00
        with timeout=5s\nlock disks\nwith slots=2\non-loss pause\nretry 3\nsuccess-status 1,24\nenv A=1\nrun a $(b)\n+ c

        """.utf8)
    private let fragments: [String] = [
        "\n", "\r", "+", "#", "=", " ", "-", "99999999999999999999", "\u{FEFF}", "\u{301}", "e9",
    ]

    /// A corrupted file either parses or throws, and never grants more access than the original `allow` setting.
    @Test func corruptedFileParsesOrThrowsWithItsPath() throws {
        var random = SeededGenerator(seed: 3)
        var acceptedCount = 0
        for _ in 0..<SeededGenerator.scaledCaseCount(3000) {
            var bytes = sample
            for _ in 0..<Int.random(in: 1...3, using: &random) {
                let start = Int.random(in: 0..<bytes.count, using: &random)
                let noise =
                    Bool.random(using: &random)
                    ? [UInt8.random(in: 0...255, using: &random)]
                    : Array(random.randomText(from: fragments).utf8)
                bytes.replaceSubrange(
                    start..<min(bytes.count, start + .random(in: 0...8, using: &random)), with: noise)
            }
            do {
                let task = try SavedTask(TaskName("t"), TaskFile(bytes, at: "t.task"), in: .system)
                _ = try task.makePlan()
                _ = try task.calendar
                #expect(task.allowedUsers == nil || task.allowedUsers == .selfAuthentication)
                acceptedCount += 1
            } catch let error as RequestError {
                #expect(error.description.hasPrefix("t.task"))
                #expect(error.description.controlEscaped == error.description)
            }
        }
        #expect(acceptedCount > 100)
    }
}
