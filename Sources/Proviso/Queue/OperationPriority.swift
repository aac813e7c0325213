/// The order in which ready operations start. Operations of equal priority start in the order added.
public enum OperationPriority: Int8, CaseIterable, Sendable {
    /// The lowest priority.
    case veryLow = -2
    /// A priority below the default.
    case low = -1
    /// The default.
    case normal = 0
    /// A priority above the default.
    case high = 1
    /// The highest priority.
    case veryHigh = 2
}
