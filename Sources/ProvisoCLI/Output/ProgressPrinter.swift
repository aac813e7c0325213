import Glibc
@_spi(Providers) import Proviso
import ProvisoExecution
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// Prints a run's progress to stderr. On a terminal, a live status line shows what the run is waiting for. Otherwise,
/// one line is printed each time the reason changes.
final class ProgressPrinter: RunConsole, OperationObserver {
    /// The current wait, and the task that redraws its status line.
    private struct State {
        var waitStart: Duration?
        var reason: String?
        var redrawTask: Task<Void, any Error>?
    }

    private let isInteractive: Bool = Console.isInteractive(STDERR_FILENO)
    private let state: Locked<State> = Locked(State())

    func handle(_ event: RunEvent) { ProgressMessage(event).map(printProgress) }

    @Sendable func printProgress(_ message: ProgressMessage) {
        switch message.kind {
        case .waiting: showWaitReason(message.text)
        case .proceeding: clearStatusLine()
        case .note: printError(message.text)
        }
    }

    func flush() { Console.flush() }

    func finish(_ outcome: RunOutcome) {
        guard case .blocked(let report) = outcome else { return finish(message: outcome.message) }
        clearStatusLine()
        let verdict = report.verdict
        let kind = Console.colorize(verdict.kind.rawValue, verdict.kind.color, for: STDERR_FILENO)
        let message = RunOutcome.blockedMessage(kind: kind, reason: verdict.reason.controlEscaped)
        Console.writeToStderr("proviso: \(message)\n")
    }

    /// Erases the status line, and prints `message` unless it is `nil`.
    func finish(message: String?) {
        clearStatusLine()
        message.map(Console.printError)
    }

    /// Reports the progress of `proviso check`, which evaluates a gate on an operation queue without a run.
    func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        if let event = RunEvent(event) {
            handle(event)
        } else if event.state ?? .pending >= .executing {
            clearStatusLine()
        }
    }

    /// Reports that the run is waiting for `reason`, unless that is already the current reason.
    private func showWaitReason(_ reason: String) {
        let clock = OperationClock.system
        state.withLock { state in
            guard reason != state.reason else { return }
            state.reason = reason
            guard isInteractive else { return Console.printError("waiting for \(reason)") }
            let waitStart = state.waitStart ?? clock.now
            state.waitStart = waitStart
            state.redrawTask?.cancel()
            state.redrawTask = Task {
                while !Task.isCancelled {
                    // After the first minute, redraw only once a minute to minimize wakeups.
                    let seconds = (clock.now - waitStart).components.seconds
                    let step: Int64 = seconds < 60 ? 1 : 60
                    let elapsed = Duration.seconds(seconds - seconds % step)
                    Self.drawStatusLine("proviso: waiting \(elapsed.text) for \(reason.controlEscaped)")
                    try await clock.sleep(until: waitStart + elapsed + .seconds(step))
                }
            }
        }
    }

    /// Erases the status line and prints `message`. The next tick redraws the status line.
    func printError(_ message: String) {
        if state.current.redrawTask != nil { Self.drawStatusLine("") }
        Console.printError(message)
    }

    private func clearStatusLine() {
        state.withLock { state in
            state.reason = nil
            state.waitStart = nil
            guard let redrawTask = state.redrawTask.take() else { return }
            redrawTask.cancel()
            Self.drawStatusLine("")
        }
    }

    /// Replaces the status line with `text`, with auto-wrap (DECAWM) disabled. Does nothing unless this process is in
    /// the terminal's foreground process group.
    private static func drawStatusLine(_ text: String) {
        if tcgetpgrp(STDERR_FILENO) == getpgrp() {
            Console.writeToStderr("\r\u{1B}[K\u{1B}[?7l\(text)\u{1B}[?7h")
        }
    }
}
