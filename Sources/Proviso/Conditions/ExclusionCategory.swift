/// A resource that a limited number of operations, by default one, may hold at a time, across all queues of the
/// process.
public struct ExclusionCategory: Hashable, Sendable, CustomStringConvertible {
    /// The identity of a category, which excludes its limit.
    struct Key: Hashable, Sendable {
        let name: String
        let owner: ObjectIdentifier?
        let cooldown: Duration?
    }

    /// The type that the category represents, or the queue that scopes a unique key.
    private var owner: ObjectIdentifier?
    /// The category's name, or its type's.
    public let description: String
    /// The maximum number of concurrent holders.
    private(set) var limit: Int = 1
    /// For a rate limit, the period during which each start counts against `limit`.
    private(set) var cooldown: Duration?

    /// Creates the category identified by `name`.
    public init(_ name: String) { description = name }

    /// Creates the category identified by `type`. It is distinct from every named category.
    public init(_ type: Any.Type) {
        owner = ObjectIdentifier(type)
        description = _typeName(type, qualified: true)
    }

    init(_ name: String, limit: Int, cooldown: Duration? = nil) {
        description = name
        self.limit = limit
        self.cooldown = cooldown
    }

    init(uniqueKey: String, in queue: QueueState) {
        owner = ObjectIdentifier(queue)
        description = uniqueKey
    }

    /// Returns the category's identity. The key of a rate limit includes `clock`, so only queues with the same clock
    /// share it.
    func key(on clock: OperationClock) -> Key {
        Key(name: description, owner: cooldown == nil ? owner : ObjectIdentifier(clock), cooldown: cooldown)
    }

    /// A copy with `limit` reset to 1, for comparisons that ignore the limit.
    var normalized: ExclusionCategory {
        var category = self
        category.limit = 1
        return category
    }

    func isSame(as other: ExclusionCategory) -> Bool { normalized == other.normalized }
}
