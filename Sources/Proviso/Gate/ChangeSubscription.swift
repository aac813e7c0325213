/// One subscription to a condition's change stream, with a polling fallback, shared by all subscribers to equal
/// conditions.
///
/// It is cancelled when the last subscriber unsubscribes. The lock of `subscriptions` guards its properties.
final class ChangeSubscription {
    /// A condition's identity, subject and clock. Unchecked because `AnyHashable` erases the `Sendable` conformance.
    fileprivate struct Key: Hashable, @unchecked Sendable {
        let condition: AnyHashable
        let subject: Subject?
        let clock: ObjectIdentifier
    }

    /// Identifies one subscriber, for `unsubscribe(_:)`.
    struct Token: Sendable {
        fileprivate let key: Key
        fileprivate let subscriber: ObjectIdentifier
    }

    /// A change callback, and the context that receives a notice if the change stream fails.
    private final class Subscriber: Sendable {
        let context: ConditionContext
        let onChange: @Sendable () -> Void

        init(_ context: ConditionContext, onChange: @escaping @Sendable () -> Void) {
            self.context = context
            self.onChange = onChange
        }
    }

    private static let subscriptions: Locked<[Key: ChangeSubscription]> = Locked([:])

    private var subscribers: [ObjectIdentifier: Subscriber] = [:]
    private var hasSignalled: Bool = false
    private var task: Task<Void, Never>?

    /// Registers `onChange`, which is called when the subscription is active and whenever `condition` may have changed.
    static func subscribe(
        _ condition: any OperationCondition, _ context: ConditionContext,
        onChange: @escaping @Sendable () -> Void
    ) -> Token {
        let subscriber = Subscriber(context, onChange: onChange)
        let key = Key(
            condition: identity(of: condition) ?? AnyHashable(ObjectIdentifier(subscriber)),
            subject: context.details.subject, clock: ObjectIdentifier(context.clock))
        let mayHaveMissedChange = subscriptions.withLock { subscriptions in
            let subscription = subscriptions[key] ?? ChangeSubscription()
            subscriptions[key] = subscription
            subscription.subscribers[ObjectIdentifier(subscriber)] = subscriber
            subscription.task =
                subscription.task ?? Task.detached { await monitorChanges(condition, key, context) }
            return subscription.hasSignalled
        }
        if mayHaveMissedChange { onChange() }
        return Token(key: key, subscriber: ObjectIdentifier(subscriber))
    }

    /// Removes the subscriber, and cancels the subscription if it was the last. Both are deallocated outside the lock.
    static func unsubscribe(_ token: Token) {
        var removed: ChangeSubscription?
        let subscriber = subscriptions.withLock { subscriptions in
            let subscription = subscriptions[token.key]
            let subscriber = subscription?.subscribers.removeValue(forKey: token.subscriber)
            if subscription?.subscribers.isEmpty == true {
                removed = subscriptions.removeValue(forKey: token.key)
            }
            return subscriber
        }
        removed?.task?.cancel()
        withExtendedLifetime(subscriber) {}
    }

    /// Returns the value of a `Hashable` condition or the identity of a class instance. `nil` disables sharing.
    private static func identity(of condition: any OperationCondition) -> AnyHashable? {
        if let value = condition as? any Hashable { return AnyHashable(value) }
        return type(of: condition) is AnyClass ? ObjectIdentifier(condition as AnyObject) : nil
    }

    /// Forwards changes until the task is cancelled. Without a change stream, it notifies the subscribers and tries to
    /// resubscribe every `pollInterval` (at least 10 ms). Only the first failure is reported.
    private static func monitorChanges(
        _ condition: any OperationCondition, _ key: Key, _ context: ConditionContext
    ) async {
        let interval = max(condition.pollInterval, .milliseconds(10))
        var hasReportedFailure = false
        while !Task.isCancelled {
            if let failure = await forwardChanges(of: condition, key, context), !hasReportedFailure {
                hasReportedFailure = true
                let message = "\(condition.name): \(failure); checking every \(interval.text)"
                for subscriber in subscribers(of: key) { subscriber.context.notice(message) }
            }
            try? await context.clock.sleep(for: interval)
            notifySubscribers(key)
        }
    }

    /// Notifies the subscribers of each element of the condition's change stream, until the stream ends.
    ///
    /// - Returns: Why the stream is unavailable, or `nil` if the condition provides none.
    private static func forwardChanges(
        of condition: any OperationCondition, _ key: Key, _ context: ConditionContext
    ) async -> String? {
        do {
            guard let changes = try await condition.changes(context) else { return nil }
            notifySubscribers(key)
            for await _ in changes { notifySubscribers(key) }
            notifySubscribers(key)
            return "its change stream ended"
        } catch {
            return "cannot subscribe to its changes (\(error))"
        }
    }

    private static func notifySubscribers(_ key: Key) {
        guard !Task.isCancelled else { return }
        subscriptions.withLock { $0[key]?.hasSignalled = true }
        for subscriber in subscribers(of: key) { subscriber.onChange() }
    }

    private static func subscribers(of key: Key) -> [Subscriber] {
        Task.isCancelled ? [] : subscriptions.withLock { $0[key].map { Array($0.subscribers.values) } ?? [] }
    }
}
