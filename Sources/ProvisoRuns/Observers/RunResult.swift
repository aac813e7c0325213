import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

/// The serializable form of a ``RunOutcome``, which is sent to other processes.
package struct RunResult: Codable, Hashable, Sendable {
    package let state: RunRecord.State
    /// The exit status, as a shell reports it.
    package let status: Int32
    /// The user-facing message, if there is one.
    package let message: String?

    package init(state: RunRecord.State, status: Int32, message: String?) {
        self.state = state
        self.status = status
        self.message = message
    }

    package init(_ outcome: RunOutcome, blockedStatus: Int32? = nil) {
        self.init(
            state: outcome.state, status: outcome.exitStatus(blockedStatus: blockedStatus).code,
            message: outcome.message)
    }
}
