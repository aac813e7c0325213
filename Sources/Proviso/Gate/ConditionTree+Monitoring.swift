/// Monitoring of the sustained conditions while an operation runs.
extension ConditionTree {
    /// The maximum time for which changing alternatives are re-evaluated before they are reported as lost.
    private static let recheckTimeout: Duration = .seconds(1)

    /// Runs `body` while monitoring the sustained conditions, and reports each loss and recovery to `job`.
    func monitor<Success>(
        for job: Job, _ context: ConditionContext, during body: () async throws -> Success
    ) async throws -> Success {
        let (reports, continuation) = AsyncStream.makeStream(of: (Int, GateReport).self)
        return try await withThrowingTaskGroup(of: Void.self) { group in
            defer { group.cancelAll() }
            for (index, subtree) in monitoredSubtrees.enumerated() {
                group.addTask {
                    var tree = makeSubtree(at: subtree.node)
                    await tree.monitorChanges(context) { continuation.yield((index, $0)) }
                }
            }
            group.addTask { await handleReports(reports, for: job) }
            return try await body()
        }
    }

    /// Calls `onReport` after each re-evaluation, until the task is cancelled. Each leaf is monitored in a separate
    /// task, so that a slow condition cannot delay detecting the loss of another.
    mutating func monitorChanges(_ context: ConditionContext, onReport: (GateReport) -> Void) async {
        let context = context.withPrompting(false)
        let indices = leaves.indices.filter { leaves[$0].needsCheck }
        let (results, continuation) = AsyncStream.makeStream(of: (Int, EvaluationResult).self)
        let signalCount = Locked(0)
        let listeners = indices.map {
            ChangeListener(to: [$0], of: self, context) { signalCount.withLock { $0 += 1 } }
        }
        defer { for listener in listeners { listener.stop() } }
        await withTaskGroup(of: Void.self) { group in
            for (index, listener) in zip(indices, listeners) {
                group.addTask { [leaf = leaves[index]] in
                    if !leaf.wasShortCircuited { try? await listener.waitForChange() }
                    while !Task.isCancelled {
                        _ = listener.takeChanges()
                        let result = await Self.check(leaf, context, nil, isTimed: true)
                        continuation.yield((index, result))
                        if let delay = result.verdict.recheckDelay, delay > .zero {
                            try? await context.clock.limit(to: delay) { try await listener.waitForChange() }
                        } else {
                            try? await listener.waitForChange()
                        }
                    }
                }
            }
            for await (index, result) in results {
                let hasKindChanged = leaves[index].verdict.kind != result.verdict.kind
                leaves[index].record(result, context)
                if hasKindChanged, hasAlternatives { await recheckAlternatives(context, signalCount) }
                if !Task.isCancelled { onReport(report) }
            }
        }
    }

    /// Re-evaluates all leaves together, because one alternative may have become satisfied as another was lost. It
    /// repeats while the tree is unsatisfied and `signalCount` changes, for at most `recheckTimeout`.
    private mutating func recheckAlternatives(_ context: ConditionContext, _ signalCount: Locked<Int>) async {
        let start = context.clock.now
        var previousSignalCount: Int
        repeat {
            previousSignalCount = signalCount.current
            await check(context, deadline: start)
        } while aggregateVerdict.kind != .satisfied && signalCount.current != previousSignalCount
            && context.clock.now < start + Self.recheckTimeout && !Task.isCancelled
    }

    /// Emits `lost` and `regained` events for `reports`, which are keyed by index in `monitoredSubtrees`. Cancels `job`
    /// if the response of a lost subtree is `cancel`.
    private func handleReports(_ reports: AsyncStream<(Int, GateReport)>, for job: Job) async {
        var lossReports: [Int: GateReport] = [:]
        for await (index, report) in reports where !Task.isCancelled {
            if report.verdict.isSatisfied {
                guard lossReports.removeValue(forKey: index) != nil else { continue }
                job.emit(lossReports.values.first.map(OperationEvent.lost) ?? .regained)
            } else if lossReports.updateValue(report, forKey: index) != report {
                job.emit(.lost(report))
                if monitoredSubtrees[index].response == .cancel {
                    job.cancel(with: ConditionLostError(report: report))
                }
            }
        }
    }
}
