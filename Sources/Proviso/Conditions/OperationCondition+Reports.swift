/// Evaluation outside an operation, without prompts, preparations or claims.
extension OperationCondition {
    /// Evaluates the condition once, and returns its combined verdict and the verdict of each member.
    public func report(_ context: ConditionContext = ConditionContext()) async -> GateReport {
        var tree = ConditionTree([SilentCondition(self)])
        await tree.check(context)
        return tree.report
    }

    /// Returns a stream that yields the current report and then each changed report, until the stream is terminated.
    ///
    /// Only the newest report is buffered, so a slow consumer skips intermediate ones.
    public func reports(_ context: ConditionContext = ConditionContext()) -> AsyncStream<GateReport> {
        AsyncStream(bufferingPolicy: .bufferingNewest(1)) { continuation in
            let task = Task {
                var tree = ConditionTree([SilentCondition(self)])
                await tree.check(context)
                var latest = tree.report
                continuation.yield(latest)
                await tree.monitorChanges(context) { report in
                    if report != latest { continuation.yield(report) }
                    latest = report
                }
            }
            continuation.onTermination = { _ in task.cancel() }
        }
    }
}
