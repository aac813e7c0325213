import Proviso
import ProvisoRuns
import ProvisoTasks
import Testing

struct ErrorLocationTests {
    private let context: RunContext = RunContext(
        scope: .user,
        registry: ProviderRegistry([
            BlockProvider(name: "idle", help: "", options: ["interval": ""]) { request in
                _ = try request.duration("interval")
                return BlockCondition { true }
            }
        ]))

    @Test(arguments: [
        ("if idle\nif idel", 2, RequestError.Code.unknownName),
        ("if idle\nor idle:5", 2, .invalidValue),
        ("if idle\n\nwith interval=soon\nif idle", 3, .invalidValue),
        ("if idle\nif idle\nwith colour=red", 3, .invalidValue),
        ("grace 1s\ngrace soon\nif idle", 2, .invalidValue),
        ("success-status 1,x\nsuccess-status 2", 1, .invalidValue),
        ("if idle\nretry-delay 1s\ngrace 1s", 2, .conflict),
        ("wait 1s\nwhenever idle", 1, .conflict),
        ("grace 1s\nor idle", 2, .conflict),
    ])
    func errorHasTheCodeAndLineOfTheInvalidSetting(text: String, line: Int, code: RequestError.Code) async {
        let error = await #expect(throws: RequestError.self) {
            let file = try TaskFile(Array("\(text)\nrun true".utf8), at: "a.task")
            try await SavedTask(TaskName("a"), file, in: .user).validateConditions(in: context)
        }
        #expect(error?.location == FileLocation(path: "a.task", line: line))
        #expect(error?.code == code)
    }
}
