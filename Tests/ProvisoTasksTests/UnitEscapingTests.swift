@_spi(Providers) import ProvisoSystem
import ProvisoTasks
import Testing

struct UnitEscapingTests {
    private func makeUnits(_ text: String, program: String = "/usr/bin/proviso") throws -> [String: String] {
        let directories = StandardDirectories(scope: .user) { _ in nil }
        return try UnitTemplates(scope: .user, directories: directories, program: program)
            .units(of: SavedTask(TaskName("a"), TaskFile(Array(text.utf8), at: nil), in: .user))
    }

    @Test(arguments: [
        ("run true", []),
        (
            "every daily\nrun true",
            ["proviso-task-a.service", "proviso-task-a.timer", "proviso-timer-a.service"]
        ),
        ("whenever ac-power\nrun true", ["proviso-task-a.service", "proviso-trigger-a.service"]),
    ])
    func onlyTheUnitsThatATaskNeedsAreGenerated(text: String, expectedNames: [String]) throws {
        #expect(try makeUnits(text).keys.sorted() == expectedNames)
    }

    @Test func descriptionCannotAddADirectiveOrASpecifier() throws {
        let units = try makeUnits("description 100%h\n+ExecStart=/bin/evil\nevery daily\nrun echo secret")
        #expect(units.count == 3)
        for text in units.values {
            #expect(text.contains("(100%%h"))
            #expect(!text.contains("\nExecStart=/bin/evil"))
            #expect(!text.contains("secret"))
        }
    }

    @Test func programPathIsQuotedAndNotExpanded() throws {
        let units = try makeUnits("every daily\nrun true", program: #"/opt/a "b" %h/$x"#)
        let service = units["proviso-task-a.service"]
        #expect(service?.contains(#"ExecStart=:"/opt/a \"b\" %%h/$x" from-service a"#) == true)
    }
}
