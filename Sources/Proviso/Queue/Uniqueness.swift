/// The policy for adding an operation whose key belongs to an unfinished operation of the same queue.
///
/// Operations with the same key never run concurrently. A cancelled operation does not count as a duplicate.
public enum Uniqueness: Hashable, Sendable {
    /// Adds nothing, and returns the handle of the existing operation.
    ///
    /// If the existing operation has a different result type, the new one fails with a ``RequestError``.
    case keepingExisting(String)
    /// Cancels the existing operation, and starts the new one after it has finished.
    case replacingExisting(String)

    var key: String {
        switch self {
        case .keepingExisting(let key), .replacingExisting(let key): key
        }
    }
}
