/// An RAII guard that retains the category acquisitions and claims of a job and its ancestors, so that they outlive a
/// cancelled job whose callback has not completed.
///
/// `@unchecked Sendable`: `acquisitions` are accessed only under the scheduler lock.
final class CallbackResourceGuard: @unchecked Sendable {
    private let acquisitions: [CategoryAcquisition]
    private var claims: [any AnyObject & Sendable]

    /// Returns `nil` if `job` cannot have categories or claims. Call it from the job's body.
    init?(_ job: Job) {
        guard job.gate != nil || job.queue.parent != nil || job.requiresCategories || job.isAttempt else {
            return nil
        }
        let jobAndAncestors = Scheduler.transact { _ in [job] + job.ancestors }
        claims = jobAndAncestors.flatMap { $0.gate?.claims ?? [] }
        acquisitions = Scheduler.transact { _ in
            let acquisitions = jobAndAncestors.compactMap { $0.sideTable?.acquisition }
            for acquisition in acquisitions { acquisition.referenceCount += 1 }
            return acquisitions
        }
    }

    deinit {
        claims = []
        Scheduler.transact { scheduler in
            for acquisition in acquisitions { scheduler.releaseAcquisition(acquisition) }
        }
    }
}
