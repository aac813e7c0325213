@_spi(Providers) import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// Redacts the events, outcome and records of a system task for users who lack `show-output` access.
///
/// It removes all program output, and the arguments and reasons of plugins and of conditions that run a program.
package struct Redactor: Sendable {
    private static let placeholder: String = "only root may see why"

    private let registry: ProviderRegistry

    package init(_ registry: ProviderRegistry) { self.registry = registry }

    /// Returns the redacted `event`, or `nil` if the entire event is private.
    package func redact(_ event: RunEvent) -> RunEvent? {
        switch event {
        case .waiting(let report): .waiting(redact(report))
        case .started(let report): .started(redact(report))
        case .paused(let report): .paused(redact(report))
        case .preparing(let name): .preparing(condition: redact(conditionName: name))
        case .prompting(let name): .prompting(condition: redact(conditionName: name))
        case .retrying(let attempt, let outcome, let delay):
            .retrying(attempt: attempt, redact(outcome), delay: delay)
        case .retryAbandoned(let outcome): .retryAbandoned(redact(outcome))
        case .resumed: event
        case .info, .stopping, .controlFailed, .waitingForJobs, .outputCaptured: nil
        }
    }

    package func redact(_ outcome: RunOutcome) -> RunOutcome {
        switch outcome {
        case .blocked(let report): .blocked(redact(report))
        case .stopped(let report): .stopped(redact(report))
        case .invalidRequest, .setupFailed, .released:
            .setupFailed(ProvisoError(.failed, "the task cannot be run; \(Self.placeholder), in its log"))
        case .commandEnded, .allowedExitCode, .timedOut, .execFailed, .cancelled, .signaled,
            .clientDisconnected, .alreadyRunning, .abandoned, .interrupted, .outputFailed, .superseded:
            outcome
        }
    }

    /// Returns the redacted record. Records store only private reasons, so the public text is rebuilt from other
    /// fields.
    package func redact(_ original: RunRecord) -> RunRecord {
        var record = original
        for (index, condition) in original.conditions.enumerated() where !isPublic(condition.term.provider) {
            record.conditions[index].name = Self.publicName(of: condition.term)
            record.conditions[index].reason = Self.placeholder
        }
        // The detail of these three states never contains text from a program.
        if ![.succeeded, .failed, .cancelled].contains(record.state), record.detail != nil {
            let unsatisfied = record.conditions.filter { $0.verdict != .satisfied }
            let attemptCount = record.attempts?.count ?? 0
            if record.state == .waiting, record.verdict == .satisfied, attemptCount > 0 {
                record.detail = "attempt \(attemptCount + 1)"
            } else {
                let reasons = unsatisfied.map { "\($0.name): \($0.reason)" }
                record.detail = reasons.isEmpty ? Self.placeholder : reasons.joined(separator: "; ")
            }
        }
        for (index, attempt) in (original.attempts ?? []).enumerated() where attempt.detail != nil {
            record.attempts?[index].detail = "it ended with status \(attempt.status ?? 0)"
        }
        return record
    }

    private func redact(_ report: GateReport) -> GateReport {
        let entries = report.conditions.map { original in
            var entry = original
            entry.verdict = original.verdict.withReason(original.verdict.publicReason ?? Self.placeholder)
            if original.verdict.publicReason == nil {
                entry.name = Self.publicName(of: (original.provider ?? "a condition", original.isNegated))
            }
            return entry
        }
        return GateReport(report.verdict, entries: entries)
    }

    private func redact(conditionName name: String) -> String {
        let provider = ConditionRequest(name).name
        return isPublic(provider) ? name : provider
    }

    /// Returns whether the arguments and reasons of `provider` are public.
    ///
    /// Locks are private if a plugin is named `lock`, because the records of the two are indistinguishable.
    private func isPublic(_ provider: String) -> Bool {
        provider == FileLock.providerName ? !registry.names.contains(provider) : registry.isPublic(provider)
    }

    private static func publicName(of term: (provider: String, isNegated: Bool)) -> String {
        (term.isNegated ? NegatedCondition.namePrefix : "") + term.provider
    }
}
