import Proviso
import ProvisoRuns
import ProvisoTesting
import Testing

/// Simulates system suspend with two manual clocks: only `bootClock` advances while the system is suspended.
@Suite(.timeLimit(.minutes(5)))
struct ResumeWindowTests {
    private let bootClock: ManualClock = ManualClock()
    private let awakeClock: ManualClock = ManualClock()
    private let clock: OperationClock
    private let window: ResumeWindow
    private let workload: StubWorkload = StubWorkload()
    private let observer: RecordingRunObserver = RecordingRunObserver()

    init() {
        clock = OperationClock(bootClock, awake: OperationClock(awakeClock))
        window = ResumeWindow(clock: clock)
    }

    /// Waits until a task sleeps on `bootClock` for exactly `duration`, then advances both clocks by it.
    private func advanceAwake(by duration: Duration) async throws {
        try await bootClock.waitForSleeper(after: duration)
        awakeClock.advance(by: duration)
        bootClock.advance(by: duration)
    }

    @Test(arguments: [true, false])
    func lossDuringWindowPausesAndStopsOnlyIfItPersists(isRegained: Bool) async throws {
        let condition = ScriptedCondition(.satisfied)
        let runner = try Runner(
            "--while", "it", condition: condition, workload: workload, clock: clock, resumeWindow: window)
        async let outcome = runner.run(observers: [observer])
        try await observer.waitForStart()
        window.handleSleepSignal(isSuspending: true)
        condition.set(.unmet("offline"))
        try await workload.events.wait { if case .pause = $0.last { true } else { false } }
        window.handleSleepSignal(isSuspending: false)
        if isRegained {
            condition.set(.satisfied)
            try await workload.events.wait { $0.last == .regained }
            runner.stop(as: .cancelled)
        } else {
            try await advanceAwake(by: ResumeWindow.length)
        }
        #expect(await outcome.state == (isRegained ? .cancelled : .stopped))
    }

    @Test(arguments: [true, false])
    func waitExpiringDuringSuspendExtendsUntilWindowCloses(becomesSatisfied: Bool) async throws {
        let condition = ScriptedCondition(.unmet("offline"))
        let runner = try Runner(
            "--if", "it", "--wait", "1h", condition: condition, clock: clock, resumeWindow: window)
        async let outcome = runner.run(observers: [observer])
        // The window opens without a signal from logind, because only the boot clock has advanced.
        try await bootClock.advanceToSleeper(after: .seconds(3600))
        try await bootClock.waitForSleeper(after: ResumeWindow.length)
        if becomesSatisfied {
            condition.set(.satisfied)
            try await observer.waitForStart()
            runner.stop(as: .cancelled)
        } else {
            try await advanceAwake(by: ResumeWindow.length)
        }
        #expect(await outcome.state == (becomesSatisfied ? .cancelled : .blocked))
    }

    @Test func promptTimeoutExcludesSuspendedTime() async throws {
        let condition = ScriptedCondition(
            .unmet("not asked"),
            answer: {
                try await Latch().wait()
                return .satisfied
            })
        let runner = try Runner("--if", "it", condition: condition, clock: clock)
        async let outcome = runner.run(observers: [])
        try await condition.counts.wait { $0.prompts == 1 }
        bootClock.advance(by: .seconds(3600))
        try await awakeClock.advanceToSleeper(after: .defaultPromptTimeout)
        #expect(await outcome.detail?.contains("no answer within 5m") == true)
    }

    @Test func resumeRestartsSettleTime() async throws {
        let trigger = Trigger(settleTime: .seconds(100), clock: clock, resumeWindow: window)
        trigger.update(.satisfied)
        async let firing: Void = trigger.waitForFiring()
        try await bootClock.advanceToSleeper(after: .seconds(100))
        try await advanceAwake(by: .seconds(100))
        try await firing
        #expect(!trigger.isArmed)
    }
}
