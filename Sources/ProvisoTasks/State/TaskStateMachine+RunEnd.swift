import FoundationEssentials
import Proviso
import ProvisoRunStore

/// Decides whether the task is still due when a run has ended.
extension TaskStateMachine {
    /// Clears or retains the due run according to `reason`, and appends a failure report where one is required.
    mutating func endRun(from origin: TaskEvent.Origin, as reason: TaskEvent.RunEndReason) {
        switch reason {
        case .succeeded:
            observations.lastSuccess = now
            endDueRun(after: origin, isMissed: false)
        case .failed:
            actions.append(.reportFailure)
            endDueRun(after: origin, isMissed: true)
        case .interrupted:
            if state.due?.workStart == nil || !retryInterruptedCommand() { actions.append(.reportFailure) }
        case .aborted:
            guard state.due?.workStart != nil else { return }
            state.due?.workStart = nil
            state.due?.attemptCount -= 1
        case .cancelled: state.due = nil
        case .refused: clearDueRun(isMissed: true)
        case .failedToStart:
            actions.append(.reportFailure)
            if origin == .service { clearDueRun(isMissed: true) } else { endRun(from: origin, as: .aborted) }
        case .unanswered: if origin == .service { deferPrompt() }
        case .skipped(let isExpected): if origin == .service { skipDueRun(isExpected: isExpected) }
        }
    }

    /// Retains the due run, without a retry delay, if a retry remains. Otherwise clears it as missed.
    ///
    /// - Returns: Whether the command will be retried.
    mutating func retryInterruptedCommand() -> Bool {
        guard let due = state.due, rules.isEnabled, due.attemptCount <= rules.retries else {
            clearDueRun(isMissed: true)
            return false
        }
        state.due?.workStart = nil
        state.due?.waitStart = nil
        return true
    }

    /// Clears the due run, unless it comes from a trigger that fired while a manual start's command was running. A
    /// schedule occurrence during that time is dropped.
    private mutating func endDueRun(after origin: TaskEvent.Origin, isMissed: Bool) {
        let isLaterFiring = origin == .manual && state.due?.cause == .trigger && state.due?.attemptCount == 0
        if !isLaterFiring { clearDueRun(isMissed: isMissed) }
    }

    /// Clears the due run. If `isMissed` is true, records a scheduled run's occurrence as missed, for staleness.
    private mutating func clearDueRun(isMissed: Bool) {
        guard let due = state.due.take(), isMissed, due.cause == .schedule else { return }
        state.firstMissedOccurrence = state.firstMissedOccurrence ?? due.since
    }

    /// Defers an unanswered prompt by ``promptInterval``, or abandons the due run after ``promptLimit`` prompts.
    private mutating func deferPrompt() {
        state.due?.unansweredPromptCount += 1
        state.due?.nextPromptTime = now + Self.promptInterval
        if state.due?.unansweredPromptCount ?? 0 >= Self.promptLimit { abandonDueRun(isMissed: true) }
    }

    private mutating func skipDueRun(isExpected: Bool) {
        guard let due = state.due else { return }
        // An occurrence that was merged during the wait gets its own wait period, so the task remains due.
        if due.hasMergedOccurrence, rules.wait?.waits == true { return }
        abandonDueRun(isMissed: !isExpected)
    }

    /// Clears the due run. Reports a failure if an attempt was made before a restart, because that attempt failed or
    /// was interrupted and has not been reported yet.
    private mutating func abandonDueRun(isMissed: Bool) {
        let hasAttempts = state.due?.attemptCount ?? 0 > 0
        if hasAttempts { actions.append(.reportFailure) }
        clearDueRun(isMissed: isMissed || hasAttempts)
    }
}
