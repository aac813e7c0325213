/// The run queues of jobs that are waiting for a worker, and the policy for starting workers.
///
/// Invariant: at most one worker has been created and has not begun to run. When it begins, another is started if jobs
/// remain. The number of workers therefore stays close to the number of suspended operation bodies.
struct WorkerPool: ~Copyable {
    /// Jobs that hold categories or a slot.
    private var admitted: RingBuffer<Job> = RingBuffer()
    /// Jobs that hold no resources, and need evaluation or finalization.
    private var unadmitted: RingBuffer<Job> = RingBuffer()
    /// Jobs that need a worker only to deliver pending events.
    var deliveries: RingBuffer<Job> = RingBuffer()
    private var prefersAdmitted: Bool = true
    var hasUnstartedWorker: Bool = false

    mutating func schedule(_ job: Job) {
        job.schedulingState = .scheduled
        if job.allocation == .unallocated { unadmitted.append(job) } else { admitted.append(job) }
    }

    /// Dequeues from `admitted` and `unadmitted` in round-robin order, so that neither starves the other.
    mutating func popJob() -> Job? {
        if unadmitted.isEmpty { return admitted.popFirst() }
        prefersAdmitted.toggle()
        return (prefersAdmitted ? admitted.popFirst() : nil) ?? unadmitted.popFirst()
    }

    /// Returns a new worker for the caller to start, if a run queue is not empty and no worker is already starting.
    mutating func makeWorkerIfNeeded() -> Worker? {
        guard !hasUnstartedWorker, !admitted.isEmpty || !unadmitted.isEmpty || !deliveries.isEmpty else {
            return nil
        }
        hasUnstartedWorker = true
        return Worker()
    }
}
