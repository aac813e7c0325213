import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTaskProtocol
import ProvisoTasks

/// The run process's connection, through the system service, to the user who started a system task.
final class InitiatorConnection: RunObserver {
    /// The maximum time for which a slow reader may block the command's output. Each MiB that it reads restores one
    /// second.
    private static let readerTimeout: Duration = .seconds(5)
    private static let messageLimit: Int = 4000

    let user: RunRecord.Initiator
    /// The contents of the task file at the time of authorization.
    private let authorizedFile: Data
    private let channel: RunControlChannel
    private let redactor: Redactor?
    /// The user's output pipe and its remaining timeout, or `nil` if output is not forwarded.
    private let reader: Locked<(pipe: FileDescriptor, timeout: Duration)?>
    private let outcome: Locked<RunOutcome?> = Locked(nil)

    /// Duplicates standard input (the control channel) and standard output (the user's pipe), and waits for the start
    /// message.
    ///
    /// Standard input is then redirected to `/dev/null`, and standard output to standard error, which is the journal.
    init(_ registry: ProviderRegistry) async throws {
        let duplicate = { (stream: Int32) in
            try FileDescriptor("duplicate descriptor \(stream)") { fcntl(stream, F_DUPFD_CLOEXEC, 3) }
        }
        let output = try duplicate(STDOUT_FILENO)
        let null = try FileDescriptor(opening: "/dev/null", flags: O_RDONLY)
        channel = RunControlChannel(try duplicate(STDIN_FILENO))
        try systemCall("redirect stdin and stdout (dup2)") {
            min(dup2(null.rawValue, STDIN_FILENO), dup2(STDERR_FILENO, STDOUT_FILENO))
        }
        (authorizedFile, user) = try await channel.receiveStart()
        redactor = user.seesOutput ? nil : Redactor(registry)
        output.makeNonBlocking()
        reader = Locked(user.seesOutput ? (output, Self.readerTimeout) : nil)
    }

    /// Returns `task`. Throws `SupersededError` if it is `nil` or its file has changed since authorization.
    func requireUnchanged(_ task: SavedTask?) throws -> SavedTask {
        guard let task, task.file.bytes.elementsEqual(authorizedFile) else { throw SupersededError() }
        return task
    }

    /// Cancels the run of `runner` at the user's request, or if the user disconnects before the command starts.
    func attach(_ runner: Runner, signals: SignalRouter) {
        if channel.isClosed { runner.stopIfNotStarted(as: .clientDisconnected) }
        Task {
            while case .cancel = try? await channel.receive() { signals.cancelRun(byInitiator: true) }
            runner.stopIfNotStarted(as: .clientDisconnected)
        }
    }

    func handle(_ event: RunEvent) {
        guard let visibleEvent = redactor.map({ $0.redact(event) }) ?? event,
            let message = ProgressMessage(visibleEvent)
        else { return }
        let text = message.text.truncatingMiddle(to: Self.messageLimit)
        channel.send(.progress(ProgressMessage(message.kind, text)))
        guard case .prompting(let name) = visibleEvent else { return }
        let reason = "an answer on the machine's desktop to \(name.truncatingMiddle(to: Self.messageLimit))"
        channel.send(.progress(ProgressMessage(.waiting, reason)))
    }

    func finish(_ outcome: RunOutcome) { self.outcome.withLock { $0 = outcome } }

    /// Sends the final result to the user. Call it after releasing the locks, so that the user can start the task
    /// again.
    func report(_ result: Result<ExitStatus, any Error>) {
        var finalOutcome = outcome.current ?? .abandoned
        if case .failure(let error) = result { finalOutcome = RunOutcome(error) }
        finalOutcome = redactor?.redact(finalOutcome) ?? finalOutcome
        reader.withLock { $0 = nil }
        let status = (try? result.get().code) ?? ExitCode.error.rawValue
        let message = finalOutcome.message?.truncatingMiddle(to: Self.messageLimit)
        channel.send(.result(RunResult(state: finalOutcome.state, status: status, message: message)))
    }

    /// Writes `output` to the user's pipe, if they may see it. Stops forwarding once the reader's timeout is exhausted.
    @Sendable func forwardOutput(_ output: ArraySlice<UInt8>) {
        var rest = output
        while !rest.isEmpty, let (pipe, timeout) = reader.current {
            let start = OperationClock.system.now
            let count = rest.withUnsafeBytes { write(pipe.rawValue, $0.baseAddress, $0.count) }
            var writable = pollfd(fd: pipe.rawValue, events: Int16(POLLOUT), revents: 0)
            guard
                count >= 0
                    || (errno == EAGAIN && poll(&writable, 1, Int32(max(0, timeout / .milliseconds(1)))) > 0)
            else {
                let note = "the remaining output is omitted, because it was not read in time"
                channel.send(.progress(ProgressMessage(.note, note)))
                return reader.withLock { $0 = nil }
            }
            rest = rest.dropFirst(max(0, count))
            let remaining =
                timeout + .seconds(max(0, count)) / (1 << 20) - (OperationClock.system.now - start)
            reader.withLock { $0?.timeout = min(remaining, Self.readerTimeout) }
        }
    }
}
