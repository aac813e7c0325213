/// Receives the events of a run. It cannot change the run's outcome.
package protocol RunObserver: Sendable {
    /// Handles `event`. It must not block, because supervision of the workload waits for it.
    func handle(_ event: RunEvent)

    /// Called each time that the gate opens. The workload starts when this returns.
    func prepareForAttempt() async

    /// Called once, with the final outcome. The run's locks are held until this returns, so that their next owner sees
    /// its effects.
    func finish(_ outcome: RunOutcome) async
}

extension RunObserver {
    package func prepareForAttempt() async {}
}
