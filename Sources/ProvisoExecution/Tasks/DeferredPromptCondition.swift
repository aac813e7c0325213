import FoundationEssentials
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoLogin
import ProvisoRuns

/// A decorator that defers the prompt of a due run while the screen is locked. After an unanswered prompt, it also
/// defers until the user returns from being away or the deferral expires.
final class DeferredPromptCondition: OperationCondition {
    private let base: any OperationCondition
    private let resumeWindow: ResumeWindow
    /// The deferral interval, on the system clock.
    private let deferral: Range<Duration>
    private let wasUserAway: Promise<Void> = Promise()
    /// Fulfilled when the screen is first found locked. Lock monitoring starts only then, because some desktops require
    /// polling.
    private let wasLocked: Promise<Void> = Promise()

    /// Wraps the prompt `base`, and defers it until `time` unless that is `nil`.
    init(_ base: any OperationCondition, deferredUntil time: Date?, resumeWindow: ResumeWindow) {
        self.base = base
        self.resumeWindow = resumeWindow
        let now = OperationClock.system.now
        deferral = now..<now + .seconds(max(0, time?.timeIntervalSinceNow ?? 0))
    }

    var name: String { base.name }
    var exclusions: [ExclusionCategory] { base.exclusions }
    var promptTimeout: Duration? { base.promptTimeout }
    var pollInterval: Duration { base.pollInterval }

    func preparation(_ context: ConditionContext) -> (any AsyncOperation)? { base.preparation(context) }

    func claim(_ context: ConditionContext) throws -> Claim { try base.claim(context) }

    func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let verdict = try await base.evaluate(context)
        guard !context.mayPrompt, verdict.kind == .unmet, !verdict.isMoot else { return verdict }
        if (try? await ScreenLockedCondition().evaluate(context))?.isSatisfied == true {
            wasLocked.fulfill(())
            wasUserAway.fulfill(())
            return .moot("the screen is locked")
        }
        let remaining = deferral.upperBound - context.clock.now
        guard remaining > .zero else { return verdict }
        if (try? await IdleCondition().evaluate(context))?.isSatisfied == true {
            wasUserAway.fulfill(())
        } else if wasUserAway.current != nil || resumeWindow.lastResume.map(deferral.contains) == true {
            return verdict
        }
        return .moot("it went unanswered, and is shown again when you return, or after an hour").expiring(
            after: remaining)
    }

    func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        let baseChanges =
            try await base.changes(context)
            ?? .signalling { [pollInterval] signal in
                while (try? await context.clock.sleep(for: pollInterval)) != nil { signal() }
            }
        let unlocks = AsyncStream<Void>.signalling { [wasLocked] signal in
            try await wasLocked.valueUnlessCancelled
            for await _ in ScreenLockedCondition().reports(context) { signal() }
        }
        return .merging([baseChanges, unlocks, try? await Seats().subscribeToChanges()].compactMap(\.self))
    }
}
