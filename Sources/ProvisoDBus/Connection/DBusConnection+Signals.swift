extension DBusConnection {
    /// Subscribes to signals from the current owner of `sender`, and to changes of that owner.
    ///
    /// The subscription is active when this returns. The stream finishes if the connection is lost, and buffers the
    /// newest 4096 events for a slow consumer. Identical subscriptions share one match rule on the bus.
    ///
    /// - Parameters:
    ///   - sender: A well-known or a unique name. It need not have an owner yet.
    ///   - path: The object path, or `nil` for any.
    ///   - interface: The signals' interface, or `nil` to receive only owner changes.
    ///   - member: The signal name, or `nil` for any.
    public func events(
        from sender: String, path: String? = nil, interface: String? = nil, member: String? = nil
    ) async throws -> AsyncStream<DBusEvent> {
        try await events(
            matching: SignalRule(sender: sender, path: path, interface: interface, member: member))
    }

    /// Subscribes to `rule` and awaits the replies to `AddMatch` and `GetNameOwner`. When the stream terminates,
    /// `RemoveMatch` is sent for each match rule that has no subscriber left.
    func events(matching rule: SignalRule) async throws -> AsyncStream<DBusEvent> {
        try MessageValidator.validate(rule: rule)
        let (stream, continuation) = AsyncStream<DBusEvent>.makeStream(
            bufferingPolicy: .bufferingNewest(4096))
        let (token, calls) = try updateState { state in
            guard state.transport != nil else { throw disconnectedError }
            let added = try state.signals.addSubscriber(rule, continuation)
            for call in added.toSend { state.calls.enqueue(call) }
            return (added.token, added.toAwait)
        }
        continuation.onTermination = { [weak self] _ in
            for match in self?.updateState({ $0.signals.removeSubscriber(token, rule) }) ?? [] {
                try? self?.send(.toBus("RemoveMatch", .string(match)))
            }
        }
        for call in calls {
            do {
                _ = try await awaitReply(to: call, timeout: Self.defaultTimeout)
            } catch let error as DBusError where error.name == .nameHasNoOwner {
                continue
            } catch {
                continuation.finish()
                throw error
            }
        }
        return stream
    }
}
