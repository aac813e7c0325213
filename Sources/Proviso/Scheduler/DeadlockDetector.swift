/// Detects deadlocks by reducing the wait-for graph of jobs.
///
/// Dependencies alone are acyclic, so every cycle has an edge from a parent to a descendant that waits for a category
/// or for an operation of another queue. While no such descendant exists, no graph is built.
struct DeadlockDetector {
    /// The outgoing edges of one job in the wait-for graph.
    private struct WaitEdges {
        var targets: [Job] = []
        /// How many of `targets` must finish to unblock the job: 1 for a slot, and all of them by default.
        var requiredCount: Int = .max
        /// The text between the two job names in a `DeadlockError`.
        var relation: String = "waits for"
    }

    /// For each running job, its descendants that are blocked on something outside their own queue.
    private var waitingDescendants: [Job: Set<Job>] = [:]
    /// The jobs from which to search for a cycle before the current transaction ends.
    private var newWaiters: [Job] = []

    var hasNewWaiters: Bool { !newWaiters.isEmpty }

    /// Records that `job` is blocked on a category or on an operation of another queue.
    mutating func registerWait(of job: Job) {
        guard job.queue.parent != nil else { return registerIndirectWait(of: job) }
        for ancestor in job.ancestors { waitingDescendants[ancestor, default: []].insert(job) }
        newWaiters.append(job)
    }

    /// Records that `job` is blocked, if that can close a cycle: a child may depend on it or on a job queued behind it,
    /// or it is an attempt of a job that holds a category.
    mutating func registerIndirectWait(of job: Job) {
        if !waitingDescendants.isEmpty, !job.dependents.isEmpty || job.requiresCategories || job.isAttempt {
            newWaiters.append(job)
        } else if job.isAttempt, job.requiresCategories, job.ancestors.contains(where: \.requiresCategories) {
            newWaiters.append(job)
        }
    }

    mutating func unregisterWait(of job: Job) {
        guard !waitingDescendants.isEmpty else { return }
        for ancestor in job.ancestors {
            waitingDescendants[ancestor]?.remove(job)
            if waitingDescendants[ancestor]?.isEmpty == true { waitingDescendants[ancestor] = nil }
        }
    }

    /// Searches from `newWaiters` for a cycle.
    ///
    /// - Returns: The child job to fail in order to break the cycle, and its error, or `nil` if there is no deadlock.
    mutating func findDeadlock() -> (victim: Job, error: DeadlockError)? {
        while let start = newWaiters.popLast() {
            let deadlocked = findDeadlockedJobs(reachableFrom: start)
            var path: [Job] = []
            var visited: Set<Job> = []
            var next: Job? = deadlocked[start] == nil ? nil : start
            while let job = next, visited.insert(job).inserted {
                path.append(job)
                next = deadlocked[job]?.targets.first { deadlocked[$0] != nil }
            }
            let cycle = Array(path.drop { $0 !== next })
            guard let victim = cycle.first(where: { $0.parent != nil && $0.schedulingState != .onWorker })
            else { continue }
            newWaiters.append(start)
            let edgeDescriptions = zip(cycle, cycle.dropFirst() + cycle.prefix(1)).map { job, target in
                "\(job.name) \(deadlocked[job]?.relation ?? "waits for") \(target.name)"
            }
            return (victim, DeadlockError(cycle: edgeDescriptions))
        }
        return nil
    }

    /// Builds the wait-for graph reachable from `start`, repeatedly removes the jobs that can finish, and returns the
    /// irreducible remainder.
    private func findDeadlockedJobs(reachableFrom start: Job) -> [Job: WaitEdges] {
        var graph: [Job: WaitEdges] = [:]
        var waiters: [Job: [Job]] = [:]
        var unvisited = [start]
        while let job = unvisited.popLast() {
            guard graph[job] == nil else { continue }
            let edges = waitEdges(of: job)
            graph[job] = edges
            for target in edges.targets { waiters[target, default: []].append(job) }
            unvisited += edges.targets
        }
        var remainingCounts = graph.mapValues { min($0.requiredCount, $0.targets.count) }
        var unblocked = remainingCounts.filter { $0.value == 0 }.map(\.key)
        while let job = unblocked.popLast() {
            graph[job] = nil
            for waiter in waiters[job] ?? [] {
                remainingCounts[waiter, default: 0] -= 1
                if remainingCounts[waiter] == 0 { unblocked.append(waiter) }
            }
        }
        return graph
    }

    private func waitEdges(of job: Job) -> WaitEdges {
        switch job.schedulingState {
        case .awaitingDependencies: return WaitEdges(targets: job.unfinishedDependencies)
        case .onWorker:
            let attempt = [job.sideTable?.currentAttempt].compactMap(\.self)
            let children = (waitingDescendants[job] ?? []).union(attempt)
            return WaitEdges(targets: Array(children), relation: "waits for its child")
        case .awaitingGroupLeader:
            guard let leader = job.sideTable?.waiterGroup?.leader else { return WaitEdges() }
            return WaitEdges(targets: [leader], relation: "is queued behind")
        case .awaitingCategory:
            guard let request = job.sideTable?.blockedRequest, request.semaphore.category.cooldown == nil
            else { return WaitEdges() }
            let semaphore = request.semaphore
            let limit = min(request.limit, semaphore.waiters.first?.sideTable?.blockedRequest?.limit ?? .max)
            // A holder with a lower limit may release first, so only the waiters' own limits give a safe bound.
            let requiredCount = min(
                semaphore.requiredReleaseCount(forLimit: limit), max(1, semaphore.holders.count + 1 - limit))
            return WaitEdges(
                targets: semaphore.holders.map(\.job), requiredCount: requiredCount,
                relation: "needs \(semaphore.category.description.quoted), held by")
        case .awaitingSlot:
            guard job.queue.slotsInUse <= waitingDescendants.count else { return WaitEdges() }
            let holders = waitingDescendants.keys.filter { $0.queue === job.queue && $0.allocation == .slot }
            guard holders.count == job.queue.slotsInUse, holders.count >= job.queue.maxConcurrent else {
                return WaitEdges()
            }
            return WaitEdges(targets: holders, requiredCount: 1, relation: "needs the slot of")
        case .awaitingEvaluation, .awaitingChange, .parked, .promoted, .scheduled, .completed:
            return WaitEdges()
        }
    }
}

extension Scheduler {
    /// Fails one victim with a `DeadlockError` for each cycle, until none remains.
    mutating func breakDeadlocks() {
        while let (victim, error) = deadlockDetector.findDeadlock() {
            cancel(victim, as: .failed(error))
            processPromotions()
        }
    }
}
