import Proviso
@_spi(Providers) import ProvisoLogin
import ProvisoRuns

/// Implements `--keep-awake`: holds a sleep inhibitor while the command runs, but not while the run waits or is paused.
final class SleepInhibitorObserver: RunObserver {
    /// The maximum time for which an unresponsive logind can delay the command.
    private static let timeout: Duration = .seconds(5)

    private let reason: String
    private let hasDesktop: Bool
    private let console: any RunConsole
    /// The inhibitor is held for as long as the `Task` that acquired it is retained.
    private let acquisition: Locked<Task<SleepInhibitor?, Never>?> = Locked(nil)
    /// Fulfilled when an acquisition fails. No further acquisition is attempted, so the error is printed once.
    private let hasFailed: Promise<Void> = Promise()

    init(for plan: RunPlan, in context: RunContext, console: any RunConsole) {
        // The reason is visible to all users, so it omits the command.
        reason = "\(plan.gate.name?.description ?? "A command") is running"
        hasDesktop = context.scope == .user
        self.console = console
    }

    func prepareForAttempt() async { _ = await acquire().value }

    func handle(_ event: RunEvent) {
        switch event {
        case .resumed: acquire()
        case .paused, .retrying: release()
        default: break
        }
    }

    func finish(_ outcome: RunOutcome) { release() }

    @discardableResult
    private func acquire() -> Task<SleepInhibitor?, Never> {
        acquisition.withLock { acquisition in
            let task = acquisition ?? Task(operation: makeInhibitor)
            acquisition = task
            return task
        }
    }

    private func release() { acquisition.withLock { $0.take() }?.cancel() }

    @Sendable private func makeInhibitor() async -> SleepInhibitor? {
        guard hasFailed.current == nil else { return nil }
        do {
            return try await OperationClock.system.limit(to: Self.timeout) { [reason, hasDesktop] in
                try await SleepInhibitor(reason: reason, sessionBus: hasDesktop ? .session : nil)
            }
        } catch {
            guard !Task.isCancelled else { return nil }
            hasFailed.fulfill(())
            console.printError("continuing without a sleep inhibitor: \(error)")
            return nil
        }
    }
}
