@_spi(Providers) import Proviso

/// A progress update for a terminal, or for a D-Bus client that monitors a run.
package struct ProgressMessage: Codable, Hashable, Sendable {
    /// The message type. Its raw values are sent over D-Bus and between processes, so they must not change.
    package enum Kind: String, Codable, Sendable {
        /// `text` is the reason for waiting. It applies until the next `waiting` or `proceeding` message.
        case waiting
        /// The wait is over.
        case proceeding
        /// `text` is an informational message to print once.
        case note
    }

    package let kind: Kind
    package let text: String

    package init(_ kind: Kind, _ text: String = "") {
        self.kind = kind
        self.text = text
    }

    /// Creates the message for `event`, or returns `nil` if the event is not displayed.
    package init?(_ event: RunEvent) {
        switch event {
        case .waiting(let report): self.init(.waiting, report.verdict.reason)
        case .prompting, .preparing, .started: self.init(.proceeding)
        case .info(let message), .controlFailed(let message): self.init(.note, message)
        case .paused(let report): self.init(.note, "paused: \(report.verdict.reason)")
        case .resumed: self.init(.note, "continuing")
        case .waitingForJobs(let jobs): self.init(.note, "waiting for the command's background jobs: \(jobs)")
        case .retrying(let attempt, let outcome, let delay):
            self.init(
                .note, "attempt \(attempt) failed: \(outcome.detail ?? ""); trying again in \(delay.text)")
        case .retryAbandoned(let outcome):
            guard let message = outcome.message else { return nil }
            self.init(.note, message)
        case .stopping, .outputCaptured: return nil
        }
    }
}
