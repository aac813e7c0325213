/// The jobs of one queue that have blocked on the same categories.
///
/// Only the oldest, the leader, tries to acquire them, because whatever blocks it would block the followers. That
/// avoids a thundering herd, in which each release moves every job from one wait queue to another. Categories that
/// never blocked a job, such as its unique key, are not part of the group's key. A leader that blocks on a new category
/// moves to another group.
final class CategoryWaiterGroup {
    /// The properties that must be equal for one job to represent another.
    struct Key: Hashable {
        let queue: ObjectIdentifier
        let categories: [ExclusionCategory]
        /// The acquisition of the nearest ancestor that has one, which determines the re-entrant categories.
        let ancestorAcquisition: CategoryAcquisition?
        let priority: OperationPriority
        let allocation: ResourceAllocation?

        init(of job: Job) {
            queue = ObjectIdentifier(job.queue)
            categories = job.sideTable?.contendedCategories ?? []
            ancestorAcquisition =
                job.parent == nil ? nil : job.ancestors.lazy.compactMap { $0.sideTable?.acquisition }.first
            priority = job.priority
            allocation = job.sideTable?.requestedAllocation
        }
    }

    let key: Key
    private(set) var leader: Job?
    private var followers: IndexedPriorityQueue<Job> = IndexedPriorityQueue()

    init(key: Key) { self.key = key }

    /// Adds `job` as a follower, or as the leader if it is the oldest. A displaced leader leaves the group, and
    /// contends independently until it blocks again.
    func insert(_ job: Job) {
        job.sideTable?.waiterGroup = self
        if let leader, leader.sequenceNumber < job.sequenceNumber {
            job.schedulingState = .awaitingGroupLeader
            followers.insert(job, rank: job.sequenceNumber)
        } else {
            leader?.sideTable?.waiterGroup = nil
            leader = job
        }
    }

    /// Removes `job`. If it was the leader, returns the new leader, if any.
    func remove(_ job: Job) -> Job? {
        guard job === leader else {
            followers.remove(job)
            return nil
        }
        leader = followers.popFirst()
        return leader
    }
}
