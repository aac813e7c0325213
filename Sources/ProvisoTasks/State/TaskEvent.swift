import FoundationEssentials
import ProvisoRunStore

/// An input event of the ``TaskStateMachine``.
package enum TaskEvent: Hashable, Sendable {
    /// The kind of process that performs a run.
    package enum Origin: Hashable, Sendable {
        /// The task's systemd service, which performs the due run.
        case service
        /// `proviso start`.
        case manual
    }

    /// The reason that a run ended, which determines whether the task remains due.
    package enum RunEndReason: Hashable, Sendable {
        case succeeded
        /// The command failed or was stopped, and will not be retried.
        case failed
        /// An error or an unknown verdict prevented the first attempt.
        case failedToStart
        /// A logout, a shutdown or a signal terminated the command.
        case interrupted
        /// The run ended without a result: it received a signal while waiting, the task file was edited, or the
        /// initiator disconnected or cancelled it.
        case aborted
        /// The task's owner cancelled the run.
        case cancelled
        /// A user declined a prompt, or a policy denied authorization.
        case refused
        /// A prompt received no response.
        case unanswered
        /// The conditions were still unmet when the wait ended. `isExpected` is true if a `time:` or `overdue:`
        /// condition blocked the run.
        case skipped(isExpected: Bool)
    }

    /// The task's systemd timer elapsed.
    case timerElapsed
    /// The user's service manager has started, or the machine has booted.
    case login
    /// The task was enabled, disabled or edited, or a scheduled wakeup timer elapsed.
    case check
    /// The task's service stopped, for any reason (`ExecStopPost=`).
    case serviceStopped
    /// `proviso cancel` found no process to cancel.
    case cancelRequested

    case triggerFired(TaskState.Firing)
    /// The trigger became unsatisfied or was edited, so it can fire again.
    case triggerArmed
    /// Evaluation of the trigger failed with the given message, or recovered if the message is `nil`.
    case triggerErrorChanged(String?)

    /// The task's service has started.
    case serviceStarted
    /// A process acquired the task's instance lock and is about to evaluate the gate.
    case runBegan(Origin)
    /// The gate opened, and an attempt is about to execute the command.
    case commandStarted(Origin)
    /// An attempt failed, and the next one is scheduled for `retryTime`.
    case attemptFailed(Origin, retryTime: Date)
    case runEnded(Origin, RunEndReason)

    /// The process that sent the event, or `nil` if the event does not come from a run.
    package var origin: Origin? {
        switch self {
        case .serviceStarted: .service
        case .runBegan(let origin), .commandStarted(let origin), .attemptFailed(let origin, _),
            .runEnded(let origin, _):
            origin
        default: nil
        }
    }
}

/// A side effect that the caller performs after a transition of the ``TaskStateMachine``.
package enum TaskAction: Hashable, Sendable {
    /// Start the task's systemd service, unless it is already running.
    case startService
    /// Notify the user of the outcome of the run that has just ended.
    case reportFailure
    /// Notify the user that a kill or a power loss interrupted the command, and that it will not be retried.
    case reportInterruption
    /// Notify the user that the service exceeded ``TaskStateMachine/restartLimit``, so its restart is delayed.
    case reportRestartLimit
    /// Notify the user that the task has not succeeded within `limit`.
    case reportStale(limit: Duration)
    /// Send ``TaskEvent/check`` at this time or earlier.
    case scheduleWakeup(Date)
}
