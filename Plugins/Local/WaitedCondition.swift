@_spi(Providers) import Proviso

/// Holds once the operation has waited for a given duration. In an `AnyOfCondition`, it bounds the wait for the others.
///
/// It is not `Hashable`, because its timer depends on the operation, so operations cannot share a subscription.
public struct WaitedCondition: OperationCondition {
    private let duration: Duration

    /// Requires the operation to have waited for `duration`.
    public init(_ duration: Duration) { self.duration = duration }

    /// "waited:" and the duration.
    public var name: String { "waited:\(duration.text)" }

    /// Compares `context.timeWaited` with the duration.
    public func evaluate(_ context: ConditionContext) -> Verdict {
        context.timeWaited >= duration
            ? .satisfied("the wait has lasted \(duration.text)") : .unmet("the wait has not lasted that long")
    }

    /// Signals once when the duration has elapsed, and then stays open until it is cancelled.
    public func changes(_ context: ConditionContext) -> AsyncStream<Void>? {
        .signalling { signal in
            try await context.clock.sleep(for: duration - context.timeWaited)
            signal()
            for await _ in AsyncStream<Void>(Void.self, { _ in }) {}
        }
    }
}
