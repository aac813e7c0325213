import FoundationEssentials
import ProvisoRunStore
import ProvisoRuns
import ProvisoTasks

/// Drives a ``TaskStateMachine`` on a manual clock. A calendar expression is a period in seconds from the Unix epoch.
struct TaskSimulator {
    static let hour: TimeInterval = 3600
    static let day: TimeInterval = 86_400

    var rules: TaskRules = TaskRules()
    var state: TaskState = TaskState()
    /// The simulated time, initially noon UTC.
    var now: Date = Date(timeIntervalSince1970: 20_000.5 * day)
    var lastSuccess: Date?
    /// Whether a process holds the instance lock.
    var isRunActive: Bool = false
    var runningSince: Date?

    /// Creates an enabled task with a daily schedule, and lets `configure` modify its rules.
    init(_ configure: (inout TaskRules) -> Void = { _ in }) {
        rules.calendar = "\(Self.day)"
        configure(&rules)
        send(.check)
    }

    /// The position at which the due run would start now, or `nil` if the task is not due.
    var startPosition: RunPosition? { state.due?.startPosition(under: rules, now: now) }

    /// Returns the first occurrence after `date`.
    func occurrence(after date: Date) -> Date? {
        rules.calendar.flatMap(TimeInterval.init).map { period in
            Date(timeIntervalSince1970: ((date.timeIntervalSince1970 / period).rounded(.down) + 1) * period)
        }
    }

    @discardableResult
    mutating func send(_ event: TaskEvent) -> [TaskAction] {
        var observations = TaskObservations(now: now)
        observations.isRunActive = isRunActive
        observations.lastSuccess = lastSuccess
        observations.runningSince = runningSince
        var machine = TaskStateMachine(state: state, rules: rules, observations: observations)
        if let start = machine.occurrenceSearchStart(for: event) {
            let recent = occurrence(after: max(start, now - TaskStateMachine.latenessThreshold))
            machine.observations.occurrences = .init(
                first: occurrence(after: start).flatMap { $0 <= now ? $0 : nil },
                isOnTime: recent.map { $0 <= now } ?? false, next: occurrence(after: now))
        }
        let actions = machine.handle(event)
        state = machine.state
        switch event {
        case .runBegan: isRunActive = true
        case .runEnded(_, let reason):
            isRunActive = false
            if reason == .succeeded { lastSuccess = now }
        default: break
        }
        return actions
    }

    /// Advances the clock to the next occurrence, and sends `timerElapsed`.
    @discardableResult
    mutating func elapseTimer() -> [TaskAction] {
        now = occurrence(after: now) ?? now
        return send(.timerElapsed)
    }

    /// Starts the service and, if `startingCommand` is true, the command.
    mutating func beginDueRun(startingCommand: Bool = false) {
        send(.serviceStarted)
        send(.runBegan(.service))
        if startingCommand { send(.commandStarted(.service)) }
    }
}
