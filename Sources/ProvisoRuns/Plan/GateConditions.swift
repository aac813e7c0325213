import FoundationEssentials
import Proviso
@_spi(Providers) import ProvisoSystem

/// The category of an unsatisfied clause or lock of a gate.
package enum Blocker: Hashable, Sendable {
    /// It requires an intermittently available resource, such as power, the network, a mount or a lock.
    case transient
    /// A user has yet to be prompted, or cannot be prompted now.
    case pendingPrompt
    /// A prompt was shown, and the user did not respond.
    case unansweredPrompt
    /// Its conditions depend on the clock alone.
    case timeWindow
    /// It is the run's own `overdue`, without an alternative.
    case notOverdue
    /// It is a trigger that is no longer satisfied.
    case triggerEnded
    case other
}

/// The conditions created from a ``GateSpecification``, with the traits that classify each as a ``Blocker``.
struct GateConditions: Sendable {
    /// The properties of one alternative of a clause, or of one lock.
    struct TermTraits: Sendable {
        static let lock: TermTraits = TermTraits(isTransient: true)

        let isTransient: Bool
        var isTrigger: Bool = false
        var mayPrompt: Bool = false
        /// The condition before it was negated or decorated, or `nil` for a lock.
        var condition: (any OperationCondition)?
        var isNegated: Bool = false

        fileprivate var periodic: (any PeriodicCondition)? { condition as? any PeriodicCondition }
    }

    /// The maximum number of transitions to search for the end of a window. The alternatives of a clause may cover all
    /// time, in which case the search would not terminate.
    private static let transitionLimit: Int = 64

    /// One condition for each clause, and then one for each lock.
    let conditions: [any OperationCondition]
    /// The traits of the alternatives of each of `conditions`, in the order of a report's entries.
    let traits: [[TermTraits]]

    /// Whether every verdict depends on the clock alone.
    var isPeriodic: Bool { traits.joined().allSatisfy { $0.periodic != nil } }

    /// Classifies the unsatisfied clauses in `report`.
    func blockers(in report: GateReport) -> Set<Blocker> {
        var remaining = report.conditions.map(\.verdict)[...]
        guard remaining.count == traits.joined().count else { return [.other] }
        return Set(
            traits.compactMap { terms in
                let verdicts = Array(remaining.prefix(terms.count))
                remaining = remaining.dropFirst(terms.count)
                return verdicts.contains(where: \.isSatisfied) ? nil : Self.classify(terms, verdicts)
            })
    }

    /// Returns the earliest time after `date` at which a clause that depends only on the clock becomes unmet.
    func windowEnd(after date: Date) -> Date? {
        traits.filter { $0.allSatisfy { $0.periodic != nil } }.compactMap { terms in
            sequence(first: date) { time in
                terms.compactMap { $0.periodic?.nextTransition(after: time) }.min()
            }
            .prefix(Self.transitionLimit)
            .first { time in terms.allSatisfy { $0.periodic?.holds(at: time) == $0.isNegated } }
        }.min()
    }

    private static func classify(_ terms: [TermTraits], _ verdicts: [Verdict]) -> Blocker {
        if terms[0].isTrigger { return verdicts.contains { $0.kind == .unknown } ? .other : .triggerEnded }
        let promptVerdicts = zip(terms, verdicts).filter { term, _ in term.mayPrompt }.map(\.1)
        if promptVerdicts.contains(where: { $0.kind == .unmet && $0.isFinal }) { return .unansweredPrompt }
        if promptVerdicts.contains(where: { !$0.isFinal }) { return .pendingPrompt }
        if terms.contains(where: \.isTransient) { return .transient }
        if terms.count == 1, verdicts[0].isRedundant { return .notOverdue }
        return zip(terms, verdicts).allSatisfy { $0.periodic != nil || $1.isRedundant } ? .timeWindow : .other
    }
}
