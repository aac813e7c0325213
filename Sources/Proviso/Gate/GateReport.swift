/// The verdicts of an operation's conditions, combined and individually.
public struct GateReport: Hashable, Sendable {
    /// The verdict of one condition.
    public struct Entry: Hashable, Sendable, CustomStringConvertible {
        /// The condition's name.
        public package(set) var name: String
        /// The condition's verdict.
        public package(set) var verdict: Verdict
        /// The name of the provider that created the condition, if it is an ``AttributedCondition``.
        package let provider: String?
        package let isNegated: Bool
        /// Whether the condition blocks the gate: neither it nor any alternative to it is satisfied.
        package let isBlocking: Bool

        /// The name, the verdict and the reason.
        public var description: String { "\(name): \(verdict)" }
    }

    /// The combined verdict. Its reason names every blocking condition.
    public let verdict: Verdict
    /// One entry for each condition, in the order given.
    public let conditions: [Entry]
}

extension GateReport {
    /// Creates a report without entries, for a verdict that does not come from a condition.
    package init(_ verdict: Verdict) { self.init(verdict: verdict, conditions: []) }

    /// Creates a report whose combined verdict is `verdict`, with a reason that is built from the blocking `entries`.
    package init(_ verdict: Verdict, entries: [Entry]) {
        let reasons = entries.filter(\.isBlocking).map { "\($0.name): \($0.verdict.reason)" }
        let reason = verdict.isSatisfied ? "every condition holds" : reasons.joined(separator: "; ")
        self.init(verdict: verdict.withReason(reason), conditions: entries)
    }
}
