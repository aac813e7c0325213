import Glibc

/// Writes a line for each event.
public struct LoggingObserver: OperationObserver {
    private let sink: @Sendable (String) -> Void

    /// Creates an observer that logs to standard error.
    public init() { self.init { line in _ = write(STDERR_FILENO, line + "\n", line.utf8.count + 1) } }

    /// Creates an observer that passes each line, without a trailing newline, to `sink`.
    public init(sink: @escaping @Sendable (String) -> Void) { self.sink = sink }

    /// Logs the operation's name and the event.
    public func observe(_ event: OperationEvent, of operation: AnyOperationHandle) {
        sink("\(operation.name): \(event)".controlEscaped)
    }
}
