import Proviso
@_spi(Providers) import ProvisoLocal
import ProvisoTesting
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct LocalProviderTests {
    let registry: ProviderRegistry = ProviderRegistry([.path, .mounted, .process, .time, .waited])

    @Test(arguments: [
        ("path:~/*.lock", "pattern"), ("path:/a/[0-9]", "pattern"), ("mounted:/media/{a,b}", "pattern"),
        ("path:$HOME/a", "variable"), ("mounted:/media/${USER}", "variable"),
        ("path:~me/a", "home directory"), ("path:'/a b'", "quote"), ("path:file:///a", "URL"),
        ("path:/a ", "white space"), ("process: ", "needs an argument"),
        ("process:/usr/bin/restic", "full name"), ("process:rest*", "full name"),
        ("time:Mon-Fry", "did you mean 'Fri'"), ("time:S 1-2", "not a day"), ("time:Mon,", "not a day"),
        ("notime", "no condition"), ("unmounted:/", "opposite of 'mounted'"),
        ("no-proces:a", "opposite of 'process'"),
    ])
    func unsatisfiableArgumentThrowsErrorWithRemedy(text: String, remedy: String) async {
        let error = await #expect(throws: RequestError.self) {
            try await registry.makeCondition(ConditionRequest(text))
        }
        #expect(error?.description.contains(remedy) == true, "\(String(describing: error))")
    }

    @Test(arguments: [
        ("path:/a/$5 [x", [:], "path:/a/$5 [x"), ("path:/a*", ["literal": "Yes"], "path:/a*"),
        ("mounted:uuid=\"ab12-cd34\"", [:], "mounted:/dev/disk/by-uuid/AB12-CD34"),
    ])
    func acceptsSpecialCharactersInPaths(text: String, options: [String: String], name: String) async throws {
        #expect(try await registry.makeCondition(ConditionRequest(text, options: options)).name == name)
    }

    @Test func waitedBoundsTheWaitForAnAlternative() async throws {
        let clock = ManualClock()
        let power = ScriptedCondition(.unmet("unplugged"))
        let handle = AsyncOperationQueue(clock: OperationClock(clock)).add(
            AsyncBlockOperation { $0.clock.now },
            conditions: [AnyOfCondition([power, WaitedCondition(.seconds(3600))])],
            wait: .upTo(.seconds(7200)))
        try await handle.waitForEvent("waiting")
        try await clock.advanceToSleeper(after: .seconds(3600))
        #expect(try await handle.value == .seconds(3600))
    }

    @Test(arguments: [WaitPolicy.never, .upTo(.seconds(59))])
    func waitedRejectsShorterWaitPolicy(wait: WaitPolicy) async {
        var request = ConditionRequest("waited:1m")
        request.wait = wait
        await #expect(throws: RequestError.self) { try await registry.makeCondition(request) }
    }
}
