import FoundationEssentials
import Proviso
import ProvisoRunStore
import ProvisoRuns

/// The wait policy of a task's due run.
extension DueRun {
    /// Returns the attempt count, retry delay and remaining wait with which this run starts or resumes at `now`.
    ///
    /// Time during which the machine was powered off counts toward the wait.
    package func startPosition(under rules: TaskRules, now: Date) -> RunPosition {
        var position = RunPosition(wait: cause == .trigger ? .forever : rules.wait ?? .never)
        let elapsed = Duration.seconds(now.timeIntervalSince(waitStart ?? now))
        position.attemptCount = attemptCount
        position.retryDelay = max(.zero, .zero - elapsed)
        position.previousWait = max(.zero, elapsed)
        if case .upTo(let limit) = position.wait {
            // The network is still down right after a login, as it is after a resume from suspend.
            let minimum = isResumed ? min(limit, ResumeWindow.length) : .zero
            position.remainingWait = .upTo(max(limit - position.previousWait, minimum))
        }
        return position
    }

    /// Returns the wait policy for `blockers`, or `nil` if waiting cannot unblock the run.
    ///
    /// - Parameters:
    ///   - blockers: The kinds of condition that currently block the gate.
    ///   - remaining: The unused part of the task's `wait` setting.
    ///   - rules: The task's rules.
    package func waitPolicy(for blockers: Set<Blocker>, remaining: WaitPolicy, under rules: TaskRules)
        -> WaitPolicy?
    {
        guard blockers.isDisjoint(with: [.notOverdue, .triggerEnded]) else { return nil }
        guard !remaining.waits else { return remaining }
        let waitableBlockers: Set<Blocker> =
            rules.wait == nil ? [.transient, .pendingPrompt] : [.pendingPrompt]
        return blockers.isSubset(of: waitableBlockers) ? .forever : .never
    }
}
