import Proviso
@_spi(Providers) import ProvisoLocal
import ProvisoTesting
import Testing

@Suite(.timeLimit(.minutes(5)))
struct PathPollingTests {
    @Test(
        arguments: [PathCondition("/proc/absent"), MountedCondition("nas:/export")]
            as [any OperationCondition])
    func subscriptionPollsWhereInotifyHasNoEvents(condition: any OperationCondition) async throws {
        let clock = ManualClock()
        let changes = try #require(
            try await condition.changes(ConditionContext(clock: OperationClock(clock))))
        var iterator = changes.makeAsyncIterator()
        for _ in 0..<3 {
            try await clock.advanceToSleeper(after: condition.pollInterval)
            #expect(await iterator.next() != nil)
        }
    }
}
