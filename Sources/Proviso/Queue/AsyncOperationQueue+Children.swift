/// The shutdown of a queue of child operations.
extension AsyncOperationQueue {
    /// Cancels all current and future operations with `error`. Only the first call has an effect.
    func abort(with error: any Error) {
        Scheduler.transact { scheduler in
            guard state.rejectionError == nil else { return }
            state.rejectionError = error
            scheduler.cancelAll(of: state, with: error)
        }
    }

    /// Waits until the queue is empty, and atomically makes it reject further operations.
    func drainAndClose() async {
        while !Scheduler.transact({ _ in state.closeIfEmpty() }) { await drainPromise?.value }
    }
}

extension QueueState {
    fileprivate func closeIfEmpty() -> Bool {
        guard jobs.isEmpty else { return false }
        let message = "its group has already finished; add children while the group runs"
        rejectionError = rejectionError ?? ProvisoError(.invalidState, message)
        return true
    }
}
