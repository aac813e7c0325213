import FoundationEssentials
import ProvisoRunStore

extension TaskState {
    /// Rebuilds the state of an enabled task whose state file is missing or corrupt.
    ///
    /// - Parameters:
    ///   - rules: The task's rules.
    ///   - latestRun: The stored record of the latest run, if any.
    ///   - handledUntil: A time up to which occurrences are known to be handled, such as when the task was enabled.
    ///   - now: The current time.
    package init(rebuildingFor rules: TaskRules, latestRun: RunRecord?, handledUntil: Date, now: Date) {
        self.init()
        // Records have one-second resolution, and an occurrence in the run's final second belongs to that run.
        let lastActivity = latestRun.map { ($0.ended ?? $0.started ?? $0.requested) + 1 } ?? handledUntil
        schedule = rules.calendar.map {
            ScheduleCursor(calendar: $0, handledUntil: min(now, max(handledUntil, lastActivity)))
        }
        guard let run = latestRun, run.state.isActive || run.state == .interrupted, rules.calendar != nil
        else { return }
        // An unfinished run remains due, and its attempts count toward the retry limit.
        var unfinishedRun = DueRun(cause: .schedule, since: run.requested)
        unfinishedRun.isResumed = true
        unfinishedRun.waitStart = nil
        unfinishedRun.attemptCount = run.attempts?.count ?? (run.started == nil ? 0 : 1)
        if run.state == .running || run.state == .paused {
            unfinishedRun.workStart = run.attempts?.last?.started ?? run.started
        } else if unfinishedRun.attemptCount > rules.retries {
            return
        }
        due = unfinishedRun
    }
}
