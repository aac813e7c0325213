@_spi(Providers) import ProvisoSystem
import ProvisoTasks
import TestSupport
import Testing

struct UnitTemplateTests {
    private func makeUnits(_ text: String, scope: RuntimeScope = .user) throws -> [String: String] {
        let directories = StandardDirectories(scope: scope) { $0 == "XDG_STATE_HOME" ? "/state 100%" : nil }
        return try UnitTemplates(scope: scope, directories: directories, program: "/usr/bin/proviso")
            .units(of: SavedTask(TaskName("a"), TaskFile(Array(text.utf8), at: nil), in: scope))
    }

    @Test func timerActivatesSeparateDispatchService() throws {
        let units = try makeUnits("every daily\nrun true")
        #expect(units["proviso-task-a.timer"]?.contains("\nUnit=proviso-timer-a.service\n") == true)
        #expect(units["proviso-timer-a.service"]?.contains(" dispatch timer a\n") == true)
        #expect(
            units["proviso-task-a.service"]?.contains("Environment=\"XDG_STATE_HOME=/state 100%%\"") == true)
    }

    @Test func servicesAreOrderedAfterUdevSettle() throws {
        let templates = UnitTemplates(
            scope: .system, directories: StandardDirectories(scope: .system), program: "/usr/bin/proviso")
        let resumeService = templates.sharedUnits(spoolDirectory: "/spool")["proviso-resume.service"]
        #expect(resumeService?.contains("\nExecStartPre=-udevadm settle\n") == true)
        for (key, unit) in [("every daily", "timer"), ("whenever ac-power", "trigger")] {
            let text = try makeUnits("\(key)\nrun true")["proviso-\(unit)-a.service"]
            #expect(text?.contains("\nAfter=proviso-resume.service\n") == true)
        }
    }

    @Test func stopTimeoutExceedsGracePeriod() throws {
        let service = try makeUnits("every daily\ngrace 5m\nrun true")["proviso-task-a.service"]
        #expect(service?.contains("\nTimeoutStopSec=390\n") == true)
    }

    @Test func systemUnitIncludesDescriptionOnlyWithAllowSetting() throws {
        let text = "description Payroll\nevery daily\nrun true\n"
        #expect(try !makeUnits(text, scope: .system).values.contains { $0.contains("Payroll") })
        #expect(
            try makeUnits(text + "allow self", scope: .system).values.allSatisfy { $0.contains("Payroll") })
    }

    @Test(arguments: ["backup", "photos"])
    func parsesVersion1TaskFile(name: String) throws {
        let path = "\(projectDirectory)/Tests/Fixtures/release-0.2.0/home/.config/proviso/tasks/\(name).task"
        let file = try TaskFile(FileDescriptor.contents(of: path, limit: .max), at: path)
        let rules = try SavedTask(TaskName(name), file, in: .user).makeRules(isEnabled: true)
        #expect(rules.calendar == (name == "backup" ? "daily" : nil))
        #expect(rules.hasTriggers == (name == "photos"))
        #expect(rules.staleness == (name == "backup" ? .afterLastSuccess(.seconds(3 * 86_400)) : .never))
    }
}
