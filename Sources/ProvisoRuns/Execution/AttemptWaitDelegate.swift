import Proviso

/// Computes the wait policy of one attempt: that of `delegate`, if any, extended until the resume window closes.
struct AttemptWaitDelegate: WaitDelegate {
    let previousWait: Duration
    let gate: GateConditions
    let delegate: (any RunDelegate)?
    let resumeWindow: ResumeWindow?

    func waitPolicy(for report: GateReport, remaining: WaitPolicy) -> WaitPolicy {
        var policy = remaining
        if let delegate {
            guard let adjusted = delegate.waitPolicy(for: gate.blockers(in: report), remaining: remaining)
            else { return .never }
            policy = adjusted
        }
        return policy.waits ? policy : resumeWindow?.remainingTime.map(WaitPolicy.upTo) ?? .never
    }
}
