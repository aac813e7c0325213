/// Adjusts how long an operation waits for its conditions, depending on which of them block it.
package protocol WaitDelegate: Sendable {
    /// The time spent waiting before this operation was added. It is included in `timeWaited`.
    var previousWait: Duration { get }

    /// Returns how much longer to wait, counted from now. It is called whenever `report` blocks and is not final.
    ///
    /// - Parameters:
    ///   - report: The current verdicts.
    ///   - remaining: What is left of the operation's own policy, which is `never` once that has expired.
    func waitPolicy(for report: GateReport, remaining: WaitPolicy) -> WaitPolicy
}

extension AsyncOperationQueue {
    /// The queue's clock.
    package var clock: OperationClock { state.clock }

    /// Adds an operation whose wait `delegate` can shorten or extend.
    package func add<Operation: AsyncOperation>(
        _ operation: Operation, wait: WaitPolicy, delegate: any WaitDelegate, onBehalfOf subject: Subject
    ) -> OperationHandle<Operation.Success> {
        let job = Job(operation, queue: state, priority: .normal)
        job.ensureSideTable().subject = subject
        job.ensureSideTable().waitDelegate = delegate
        job.attach(operation.conditions, wait: wait)
        job.attach(operation.observers + state.observers)
        Scheduler.transact { $0.add(job) }
        return OperationHandle(erased: AnyOperationHandle(job: job))
    }
}
