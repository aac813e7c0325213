/// The result of evaluating a condition, with a user-facing reason.
public struct Verdict: Hashable, Sendable, CustomStringConvertible {
    /// The kind of a verdict.
    public enum Kind: String, Sendable, Codable, CaseIterable {
        /// The condition is satisfied.
        case satisfied
        /// The condition is not currently satisfied.
        case unmet
        /// A user or a policy denied the request.
        case refused
        /// The condition's state could not be determined.
        case unknown
    }

    /// The kind of this verdict.
    public let kind: Kind
    /// The user-facing explanation of the verdict.
    public internal(set) var reason: String
    /// The reason that an unprivileged user may see, or `nil` if ``reason`` is private.
    ///
    /// The gate sets it for an ``AttributedCondition`` whose provider is public. So a reason is private by default.
    package var publicReason: String?
    /// Whether waiting cannot change the verdict.
    public internal(set) var isFinal: Bool
    /// Whether the only blocking reason is that another run has done, or is doing, the same work.
    public internal(set) var isRedundant: Bool = false
    /// The delay after which the condition is re-evaluated even without a change signal. For a prompt, the
    /// postponement.
    package var recheckDelay: Duration?
    /// Whether the negation is unmet too.
    package var isMoot: Bool = false

    /// A satisfied verdict with a generic reason.
    public static var satisfied: Verdict { .satisfied("it holds") }

    /// Returns a satisfied verdict. A negation of the condition reports `reason` as why it is unmet.
    public static func satisfied(_ reason: String) -> Verdict {
        Verdict(kind: .satisfied, reason: reason, isFinal: false)
    }

    /// Returns an unmet verdict. A waiting operation continues to wait.
    public static func unmet(_ reason: String) -> Verdict {
        Verdict(kind: .unmet, reason: reason, isFinal: false)
    }

    /// Returns a verdict for a condition that is not applicable: a link that is down is neither metered nor unmetered.
    ///
    /// Both the condition and its negation are unmet. A condition does not prompt while it returns this verdict.
    public static func moot(_ reason: String) -> Verdict {
        Verdict(kind: .unmet, reason: reason, isFinal: false, isMoot: true)
    }

    /// Returns an unmet verdict meaning that another run of the same name has done, or is doing, the work.
    ///
    /// A run that is blocked only by such verdicts does not count as the latest run of that name.
    public static func redundant(_ reason: String) -> Verdict {
        Verdict(kind: .unmet, reason: reason, isFinal: false, isRedundant: true)
    }

    /// Returns a final verdict meaning that a user or a policy denied the request. It ends a wait.
    public static func refused(_ reason: String) -> Verdict {
        Verdict(kind: .refused, reason: reason, isFinal: true)
    }

    /// Returns a verdict meaning that the state could not be determined. A waiting operation continues to wait.
    public static func unknown(_ reason: String) -> Verdict {
        Verdict(kind: .unknown, reason: reason, isFinal: false)
    }

    /// Returns the verdict of a postponed prompt: the condition is unmet until `delay` has elapsed, and then prompts
    /// again.
    public static func postponed(for delay: Duration) -> Verdict {
        Verdict(kind: .unmet, reason: "postponed for \(delay.text)", isFinal: false, recheckDelay: delay)
    }

    /// Whether `kind` is satisfied.
    public var isSatisfied: Bool { kind == .satisfied }

    /// The kind and the reason.
    public var description: String { "\(kind.rawValue): \(reason)" }

    /// Returns a copy that is re-evaluated after `duration`, for a state whose end produces no change signal.
    package func expiring(after duration: Duration) -> Verdict {
        var verdict = self
        verdict.recheckDelay = duration
        return verdict
    }

    /// A copy with ``isFinal`` set. A final verdict ends a wait, and is not retried.
    public var final: Verdict {
        var verdict = self
        verdict.isFinal = true
        verdict.recheckDelay = nil
        return verdict
    }

    /// Returns a copy with its reason replaced by `reason`.
    package func withReason(_ reason: String) -> Verdict {
        var verdict = self
        verdict.reason = reason
        return verdict
    }
}

extension Verdict {
    /// Creates a verdict that is satisfied if `holds` is true, and unmet otherwise. `reason` describes the observed
    /// state.
    public init(holds: Bool, reason: String) { self = holds ? .satisfied(reason) : .unmet(reason) }

    /// Creates an unknown verdict from a thrown `error`. It is final if `error` is a ``RequestError``.
    package init(_ error: any Error) {
        self.init(kind: .unknown, reason: "\(error)", isFinal: error is RequestError)
    }
}
