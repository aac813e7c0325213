/// A subscriber's signal filter. A `nil` field matches any value, except that a `nil` interface matches no signal.
struct SignalRule: Hashable, Sendable {
    let sender: String
    var path: String?
    var interface: String?
    var member: String?
    var firstArgument: String?

    /// The match rules for `AddMatch`: one for `NameOwnerChanged` of `sender` and, if `interface` is set, one for the
    /// signals.
    var matchRules: [String] {
        let bus = DBusMessage.busName
        let ownerRule =
            "type='signal',sender='\(bus)',interface='\(bus)',member='NameOwnerChanged',arg0='\(sender)'"
        guard interface != nil else { return [ownerRule] }
        let terms = [
            ("sender", sender), ("path", path), ("interface", interface), ("member", member),
            ("arg0", firstArgument),
        ]
        let filters = terms.compactMap { key, value in value.map { ",\(key)='\($0)'" } }
        return [ownerRule, "type='signal'" + filters.joined()]
    }

    /// Returns whether `signal` matches every field except `sender`, which `SignalTable` checks.
    func accepts(_ signal: DBusMessage) -> Bool {
        interface != nil && interface == signal.interface && path ?? signal.path == signal.path
            && member ?? signal.member == signal.member
            && firstArgument.map { signal.arguments.first == .string($0) } ?? true
    }
}

/// An event of a signal subscription.
public enum DBusEvent: Sendable {
    /// A signal from the connection that owned the subscribed name when the signal was sent.
    case signal(DBusMessage)
    /// The subscribed name changed owner. The value is the new owner's unique name, or `nil` if it has none.
    case ownerChanged(String?)
}

/// The signal subscriptions of one connection, and the current owner of each subscribed name.
///
/// Any client can send a unicast signal, which bypasses the bus's match rules. The sender of each signal is therefore
/// compared with the current owner of the subscribed name.
struct SignalTable {
    typealias Subscriber = AsyncStream<DBusEvent>.Continuation

    /// The owner of one bus name, and its subscribers keyed by token.
    private struct NameEntry {
        var owner: String?
        var subscribers: [Int: (rule: SignalRule, stream: Subscriber)] = [:]
    }

    private var names: [String: NameEntry] = [:]
    /// The `AddMatch` call and the subscriber count of each match rule that has been added.
    private var activeMatches: [String: (call: PendingCall, referenceCount: Int)] = [:]
    /// The `GetNameOwner` calls that await a reply, keyed by bus name.
    private var ownerQueries: [String: PendingCall] = [:]
    private var lastToken: Int = 0

    /// Adds a subscriber.
    ///
    /// - Returns: The token that removes it, the calls to send, and the calls whose replies must arrive before the
    ///   subscription is active.
    mutating func addSubscriber(
        _ rule: SignalRule, _ stream: Subscriber
    ) throws -> (token: Int, toSend: [PendingCall], toAwait: [PendingCall]) {
        var toSend: [PendingCall] = []
        var toAwait: [PendingCall] = []
        for match in rule.matchRules {
            let call = try activeMatches[match]?.call ?? PendingCall(.toBus("AddMatch", .string(match)))
            if activeMatches[match] == nil { toSend.append(call) }
            activeMatches[match, default: (call, 0)].referenceCount += 1
            toAwait.append(call)
        }
        if names[rule.sender] == nil {
            let query = try PendingCall(.toBus("GetNameOwner", .string(rule.sender)))
            ownerQueries[rule.sender] = query
            toSend.append(query)
        }
        if let query = ownerQueries[rule.sender] { toAwait.append(query) }
        lastToken += 1
        names[rule.sender, default: NameEntry()].subscribers[lastToken] = (rule, stream)
        return (lastToken, toSend, toAwait)
    }

    /// Removes the subscriber with `token`, and returns the match rules that have no subscriber left.
    mutating func removeSubscriber(_ token: Int, _ rule: SignalRule) -> [String] {
        guard names[rule.sender]?.subscribers.removeValue(forKey: token) != nil else { return [] }
        if names[rule.sender]?.subscribers.isEmpty == true {
            names[rule.sender] = nil
            ownerQueries[rule.sender] = nil
        }
        return rule.matchRules.filter { match in
            activeMatches[match]?.referenceCount -= 1
            return activeMatches[match]?.referenceCount == 0
                && activeMatches.removeValue(forKey: match) != nil
        }
    }

    /// Records the owner if `call` is a pending `GetNameOwner`. This runs in message order, so that no later signal is
    /// compared with a stale owner.
    mutating func handleReply(_ reply: DBusMessage, to call: PendingCall) {
        guard let name = ownerQueries.first(where: { $0.value === call })?.key else { return }
        ownerQueries[name] = nil
        names[name]?.owner = try? reply.result.get().decode(at: 0)
    }

    func owner(of name: String) -> String? { names[name]?.owner }

    /// Returns whether the unique name `sender` is the bus or owns a subscribed name.
    func isSubscribed(to sender: String?) -> Bool {
        sender == DBusMessage.busName || (sender != nil && names.values.contains { $0.owner == sender })
    }

    /// Updates the owner if `signal` is `NameOwnerChanged`, and returns the events to deliver with their subscribers.
    mutating func handleSignal(_ signal: DBusMessage) -> [(Subscriber, DBusEvent)] {
        var deliveries: [(Subscriber, DBusEvent)] = []
        if signal.sender == DBusMessage.busName, signal.member == "NameOwnerChanged",
            let change = try? DBusValue.structure(signal.arguments).decode([String].self), change.count == 3
        {
            let owner = change[2].isEmpty ? nil : change[2]
            names[change[0]]?.owner = owner
            deliveries = names[change[0]]?.subscribers.values.map { ($0.stream, .ownerChanged(owner)) } ?? []
        }
        for entry in names.values where entry.owner != nil && entry.owner == signal.sender {
            let recipients = entry.subscribers.values.filter { $0.rule.accepts(signal) }
            deliveries += recipients.map { ($0.stream, .signal(signal)) }
        }
        return deliveries
    }

    /// Removes and returns all subscribers.
    mutating func removeAll() -> [Subscriber] {
        defer { self = SignalTable() }
        return names.values.flatMap { $0.subscribers.values.map(\.stream) }
    }
}
