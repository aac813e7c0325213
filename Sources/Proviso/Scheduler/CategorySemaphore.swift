/// The counting semaphore of one exclusion category, with its holders and its wait queue.
///
/// It has no fixed capacity: each request has a limit, and the lowest one applies. Descendants of a holder re-enter the
/// category through a child semaphore with a limit of 1, so they still exclude each other. Guarded by the scheduler
/// lock.
final class CategorySemaphore {
    let category: ExclusionCategory
    let key: ExclusionCategory.Key
    /// For a child semaphore, the ancestor's acquisition, on which it holds a reference. Otherwise `nil`.
    let parentAcquisition: CategoryAcquisition?
    /// The acquisitions that hold a permit. Permits that are in a rate limit's cooldown have no entry.
    var holders: Set<CategoryAcquisition> = []
    /// The blocked jobs, by sequence number.
    var waiters: IndexedPriorityQueue<Job> = IndexedPriorityQueue()
    /// The number of acquisitions and cooldowns that refer to this semaphore. At 0 it has no waiters.
    var referenceCount: Int = 0
    /// The number of permits in use, including those in cooldown.
    private var acquiredCount: Int = 0
    /// The number of permits in use, by the limit that they were acquired with.
    private var countsByLimit: [Int: Int] = [:]

    init(_ category: ExclusionCategory, key: ExclusionCategory.Key, parentAcquisition: CategoryAcquisition?) {
        self.category = category.normalized
        self.key = key
        self.parentAcquisition = parentAcquisition
    }

    /// Returns how many permits must be released before a request with `limit` can succeed.
    func requiredReleaseCount(forLimit limit: Int) -> Int {
        acquiredCount == 0 ? 0 : max(0, acquiredCount + 1 - min(limit, countsByLimit.keys.min() ?? limit))
    }

    /// Returns a request with the limit of `category`, or with a limit of 1 if this is a child semaphore.
    func request(for category: ExclusionCategory) -> CategoryRequest {
        CategoryRequest(semaphore: self, limit: parentAcquisition == nil ? category.limit : 1)
    }

    func acquire(limit: Int) {
        acquiredCount += 1
        countsByLimit[limit, default: 0] += 1
    }

    func release(limit: Int) {
        acquiredCount -= 1
        countsByLimit[limit] = countsByLimit[limit].flatMap { $0 > 1 ? $0 - 1 : nil }
    }
}

/// One job's request for a permit of one category.
struct CategoryRequest {
    let semaphore: CategorySemaphore
    /// The maximum number of holders that the job allows, including itself.
    let limit: Int

    var isAvailable: Bool { semaphore.requiredReleaseCount(forLimit: limit) == 0 }
}

/// The reference-counted set of permits that one job has acquired.
///
/// It outlives the job while a callback or a descendant still refers to it.
final class CategoryAcquisition: Hashable {
    let job: Job
    var requests: [CategoryRequest]
    /// The semaphores through which the job's descendants re-enter its categories.
    var childSemaphores: [ExclusionCategory.Key: CategorySemaphore] = [:]
    /// One for the job, plus one for each child semaphore and each `CallbackResourceGuard`.
    var referenceCount: Int = 1

    init(of job: Job, _ requests: [CategoryRequest]) {
        self.job = job
        self.requests = requests
    }

    static func == (left: CategoryAcquisition, right: CategoryAcquisition) -> Bool { left === right }

    func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
