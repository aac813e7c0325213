import FoundationEssentials
import ProvisoRunStore

/// Tracks the occurrences of the `every` schedule.
extension TaskStateMachine {
    /// Returns the time after which the caller must look up occurrences for `event`, or `nil` if none can have passed.
    ///
    /// The cached next occurrence avoids that lookup at login. `timerElapsed` ignores the cache, because the time zone
    /// may have changed since it was stored.
    package func occurrenceSearchStart(for event: TaskEvent) -> Date? {
        guard let cursor = updatedCursor(for: event) else { return nil }
        let mayHavePassed = cursor.nextOccurrence.map { $0 <= now } ?? true
        return event == .timerElapsed || mayHavePassed ? cursor.handledUntil : nil
    }

    /// Advances the schedule cursor to `now`, and makes the task due if an occurrence has passed.
    mutating func advanceSchedule(for event: TaskEvent) {
        let cursor = updatedCursor(for: event)
        state.schedule = cursor
        guard let cursor, let occurrences = observations.occurrences else { return }
        state.schedule = .init(calendar: cursor.calendar, handledUntil: now, nextOccurrence: occurrences.next)
        if let first = occurrences.first {
            makeDue(.schedule, since: first, isResumed: !occurrences.isOnTime)
        }
    }

    /// Returns the cursor adjusted for schedule edits and clock changes, or `nil` if the task is disabled or has no
    /// schedule.
    private func updatedCursor(for event: TaskEvent) -> TaskState.ScheduleCursor? {
        guard rules.isEnabled, let calendar = rules.calendar else { return nil }
        guard let cursor = state.schedule else { return .init(calendar: calendar, handledUntil: now) }
        guard cursor.handledUntil <= now + Self.latenessThreshold else {
            // The clock was set backward. `timerElapsed` still implies an occurrence just before `now`.
            return .init(
                calendar: calendar, handledUntil: event == .timerElapsed ? now - Self.latenessThreshold : now)
        }
        guard cursor.calendar != calendar else { return cursor }
        // A changed schedule takes effect at the modification time of the task file.
        return .init(calendar: calendar, handledUntil: min(now, max(cursor.handledUntil, rules.editTime)))
    }
}
