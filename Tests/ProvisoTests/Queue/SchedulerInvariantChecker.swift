import Proviso
import ProvisoTesting
import TestSupport

/// Tracks the operations of a random graph and records each violation of a scheduler invariant.
final class SchedulerInvariantChecker: Sendable {
    /// The resources in use, and the violations and events recorded so far.
    private struct State {
        var lastID: Int = 0
        var violations: [String] = []
        var runningCountByQueue: [String: Int] = [:]
        var holdersByCategory: [String: Set<Int>] = [:]
        /// The ancestor IDs of each operation that holds the shared `ConcurrencyLimit`, keyed by operation ID.
        var ancestorsByLimitHolder: [Int: [Int]] = [:]
        var recorders: [(spec: RandomOperationSpec, recorder: RecordingObserver)] = []
    }

    private let state: Watched<State> = Watched(State())

    func makeID() -> Int {
        state.update {
            $0.lastID += 1
            return $0.lastID
        }
    }

    /// Records `violation` if `condition` is false.
    func check(_ condition: Bool, _ violation: String) {
        if !condition { state.update { $0.violations.append(violation) } }
    }

    /// Returns an observer whose events `collectViolations()` validates against `spec`.
    func makeRecorder(for spec: RandomOperationSpec) -> RecordingObserver {
        let recorder = RecordingObserver()
        state.update { $0.recorders.append((spec, recorder)) }
        return recorder
    }

    /// Runs `body` while counting it as a holder of the categories and concurrency limit of `spec`, and of a queue
    /// slot if `usesSlot` is true. Records a violation for each limit that this exceeds.
    func trackExecution(of spec: RandomOperationSpec, usesSlot: Bool, _ body: () async throws -> Void)
        async throws
    {
        state.update { state in
            state.runningCountByQueue[spec.queueName, default: 0] += usesSlot ? 1 : 0
            if state.runningCountByQueue[spec.queueName, default: 0] > spec.maxConcurrent {
                state.violations.append("\(spec.queueName) exceeded maxConcurrent \(spec.maxConcurrent)")
            }
            if spec.hasConcurrencyLimit {
                // A descendant re-enters its ancestor's acquisition, so only the outermost holders count.
                state.ancestorsByLimitHolder[spec.id] = spec.ancestorIDs
                let holders = state.ancestorsByLimitHolder
                if holders.values.count(where: { !$0.contains(where: holders.keys.contains) }) > 2 {
                    state.violations.append("\(spec.id) exceeded the concurrency limit of 2")
                }
            }
            for category in spec.categories {
                if !state.holdersByCategory[category, default: []].isSubset(of: spec.ancestorIDs) {
                    state.violations.append("\(category) has two unrelated holders")
                }
                state.holdersByCategory[category, default: []].insert(spec.id)
            }
        }
        defer {
            state.update { state in
                state.runningCountByQueue[spec.queueName, default: 0] -= usesSlot ? 1 : 0
                state.ancestorsByLimitHolder[spec.id] = nil
                for category in spec.categories { state.holdersByCategory[category]?.remove(spec.id) }
            }
        }
        for _ in 0..<spec.yieldCount { await Task.yield() }
        try await body()
    }

    /// Validates the event sequence of every operation and returns all violations. Call it after all have finished.
    func collectViolations() -> [String] {
        for (spec, recorder) in state.value.recorders {
            let events = recorder.events
            let states = recorder.states
            check(
                states.first == .pending && states.suffix(2) == [.finishing, .finished],
                "\(spec.id) has an invalid initial or final state: \(events)")
            check(
                states.count { $0 == .finished } == 1 && states.count { $0 == .executing } <= 1,
                "\(spec.id) must finish once and execute at most once: \(events)")
            check(
                zip(states, states.dropFirst()).allSatisfy { $0 < $1 || ($0, $1) == (.ready, .evaluating) },
                "\(spec.id) made an invalid state transition: \(events)")
            guard case .finished(let outcome) = events.last else { continue }
            let cancellationIndex = events.firstIndex { $0.description == "cancelled" }
            let hasCancelledEvent = cancellationIndex != nil
            check(
                outcome.isCancelled == hasCancelledEvent, "\(spec.id) finished as \(outcome) after \(events)")
            check(
                !events.dropFirst(cancellationIndex ?? .max).contains { $0.state == .executing },
                "\(spec.id) started after its cancellation")
            let maySkipExecution =
                outcome.isCancelled || spec.gate == .unmet
                || (outcome.error is DeadlockError && !spec.ancestorIDs.isEmpty)
            check(states.contains(.executing) || maySkipExecution, "\(spec.id) never ran: \(outcome)")
        }
        return state.value.violations
    }
}
