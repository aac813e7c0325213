/// A condition that is satisfied when none of the operation's declared dependencies failed or was cancelled.
public struct NoFailedDependenciesCondition: OperationCondition {
    private let allowsCancelled: Bool

    /// Creates the condition. If `allowingCancelled` is true, only a failed dependency blocks the operation.
    public init(allowingCancelled: Bool = false) { allowsCancelled = allowingCancelled }

    /// Returns a final verdict, whose reason lists each blocking dependency and its outcome.
    public func evaluate(_ context: ConditionContext) async -> Verdict {
        var failures: [String] = []
        for dependency in context.dependencies {
            switch await dependency.outcome {
            case .failed: failures.append("\(dependency.name) failed")
            case .cancelled where !allowsCancelled: failures.append("\(dependency.name) was cancelled")
            case .succeeded, .skipped, .cancelled: break
            }
        }
        guard failures.isEmpty else { return .unmet(failures.joined(separator: ", ")).final }
        return .satisfied("no dependency failed").final
    }
}
