import Proviso
import ProvisoTesting
import TestSupport
import Testing

/// Tests the built-in observers and the order of event delivery.
@Suite(.timeLimit(.minutes(5)))
struct ObserverTests {
    let clock: ManualClock = ManualClock()
    let queue: AsyncOperationQueue
    let log: Watched<[String]> = Watched([])

    init() { queue = AsyncOperationQueue(clock: OperationClock(clock)) }

    @Test func loggingObserverLogsEveryEventInOrder() async {
        let operation = AsyncBlockOperation { context in
            context.reportProgress(0.5)
            context.reportProgress(.infinity)
        }
        _ = await queue.add(
            operation, name: "a\u{1B}", conditions: [BlockCondition { true }],
            observers: [LoggingObserver { log.append($0) }]
        ).outcome
        let expectedEvents = [
            "added", "evaluating", "ready", "started", "50% done", "100% done", "finishing", "finished",
        ]
        #expect(log.value == expectedEvents.map { "a\\u{1b}: " + $0 })
    }

    @Test func closureObserversReceiveOnlyMatchingEvents() async {
        let observers: [any OperationObserver] = [
            StartedObserver { _ in log.append("started") },
            ProducedObserver { producer, _ in
                log.append("produced")
                producer.cancel()
            },
            CancelledObserver { _, _ in log.append("cancelled") },
        ]
        let producedOperationRan = Watched(false)
        let operation = AsyncBlockOperation { context in
            context.produce(AsyncBlockOperation { producedOperationRan.update { $0 = true } })
            try await Latch().wait()
        }
        queue.add(operation, observers: observers)
        await queue.drain()
        #expect(log.value == ["started", "produced", "cancelled"])
        #expect(producedOperationRan.value)
    }

    @Test func timeoutObserverCancelsBody() async throws {
        let handle = queue.add(observers: [TimeoutObserver(.seconds(600))]) { try await Latch().wait() }
        try await clock.advanceToSleeper(after: .seconds(600))
        await #expect(throws: TimeoutError(limit: .seconds(600))) { try await handle.value }
    }

    @Test func timingObserverReportsDurationOfEachState() async throws {
        let durations = Watched<[OperationState: Duration]>([:])
        let recorder = RecordingObserver()
        let timing = TimingObserver { _, measured in durations.update { $0 = measured } }
        let handle = queue.add(
            DelayOperation(.seconds(3)), after: [queue.add(DelayOperation(.seconds(5)))],
            observers: [timing, recorder])
        try await clock.advanceToSleeper(after: .seconds(5))
        try await recorder.wait(for: "started")
        try await clock.advanceToSleeper(after: .seconds(3))
        try await handle.value
        let expected: [OperationState: Duration] = [
            .pending: .seconds(5), .ready: .zero, .executing: .seconds(3), .finishing: .zero,
        ]
        #expect(durations.value == expected)
    }

    /// The second `.notice` is emitted during delivery of the first, so it is queued with the later state changes.
    @Test func eventEmittedDuringDeliveryPrecedesLaterEvents() async {
        /// Stores its context in `contexts`, so that the test can emit `.notice` events after the evaluation.
        struct ContextCapturingCondition: OperationCondition {
            let contexts: Watched<[ConditionContext]>

            func evaluate(_ context: ConditionContext) -> Verdict {
                contexts.append(context)
                context.notice("first")
                return .satisfied
            }
        }
        for _ in 0..<200 {
            let condition = ContextCapturingCondition(contexts: Watched([]))
            let received = Watched<[String]>([])
            let observer = BlockObserver { _, event in
                received.append(event.description)
                if case .notice("first") = event { condition.contexts.value.first?.notice("second") }
            }
            _ = await queue.add(conditions: [condition], observers: [observer]) {}.outcome
            let events = received.value.dropFirst(2).prefix(4)
            #expect(events == ["notice: first", "notice: second", "ready", "started"])
        }
    }

    @Test(arguments: [0, 1, 2])
    func unsubscribingRemovesNoObserver(count: Int) async {
        queue.suspend()
        let observers = (0..<count).map { index in FinishedObserver { _, _ in log.append("\(index)") } }
        let handle = queue.add(observers: observers) {}
        let remainingStream = handle.events
        _ = await handle.events.first { $0.state == .ready }
        queue.resume()
        #expect(await remainingStream.contains { $0.state == .finished })
        #expect(log.value == (0..<count).map(String.init))
    }

    @Test func lateSubscriberReceivesEachEventExactlyOnce() async {
        for iteration in 0..<2000 {
            let handle = queue.add(observers: iteration % 2 == 0 ? [] : [RecordingObserver()]) {
                await Task.yield()
            }
            if iteration % 10 == 0 { _ = await handle.outcome }
            let states = await handle.events.reduce(into: []) { $0.append($1.state) }
            #expect(states == [.pending, .ready, .executing, .finishing, .finished])
        }
    }
}
