import FoundationEssentials
import Proviso

/// A condition whose verdict depends on the wall clock alone, so that it is known in advance.
@_spi(Providers)
public protocol PeriodicCondition: OperationCondition {
    /// Returns whether the condition holds at `date`.
    func holds(at date: Date) -> Bool

    /// Returns the first time after `date` at which the verdict changes, or `nil` if it never does.
    func nextTransition(after date: Date) -> Date?
}
