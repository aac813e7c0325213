import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// Output to stdout and stderr.
enum Console {
    /// An ANSI foreground color. The raw value is its SGR code.
    enum Color: Int {
        case red = 31
        case green = 32
        case yellow = 33
        case magenta = 35
    }

    private static let stderrQueue: SerialBlockingQueue = SerialBlockingQueue()

    /// Writes `text` and a newline to stdout. On `EPIPE`, the process terminates with SIGPIPE, unless it ignores that
    /// signal.
    static func print(_ text: String) throws(SystemError) {
        do { try FileDescriptor.write((text + "\n").utf8, to: STDOUT_FILENO) } catch {
            if error.code == EPIPE, !Signals.isIgnored(SIGPIPE) {
                ExitStatus.killed(signal: SIGPIPE).exitProcess()
            }
            throw SystemError("write to standard output", code: error.code)
        }
    }

    static func printJSON(_ value: some Encodable) throws {
        try print(String(decoding: JSONEncoder.proviso.encode(value), as: UTF8.self))
    }

    /// Prints the failures among `results` to standard error, and returns the successes.
    static func reportingErrors<Value>(_ results: [Result<Value, some Error>]) -> [Value] {
        for case .failure(let error) in results { printError(error) }
        return results.compactMap { try? $0.get() }
    }

    /// Prints `message` to stderr with the prefix `proviso: ` and control characters escaped. Write errors are ignored.
    static func printError(_ message: Any) { writeToStderr("proviso: " + "\(message)".controlEscaped + "\n") }

    /// Writes `text` to stderr on a background thread, so that a full pipe or Ctrl-S cannot block the caller. It waits
    /// up to 5 ms for the write, which preserves the order relative to subsequent output.
    static func writeToStderr(_ text: String) {
        stderrQueue.enqueue(timeout: .milliseconds(5)) {
            try? FileDescriptor.write(text.utf8, to: STDERR_FILENO)
        }
    }

    /// Waits up to 2 seconds for pending writes to stderr.
    @Sendable static func flush() { stderrQueue.wait(timeout: .seconds(2)) }

    /// Returns whether the descriptor `stream` is a terminal that supports escape sequences.
    static func isInteractive(_ stream: Int32) -> Bool {
        isatty(stream) == 1 && environmentValue("TERM") != "dumb"
    }

    /// Wraps `text` in the escape sequences for `color`, if `stream` is interactive and `NO_COLOR` is not set.
    static func colorize(_ text: String, _ color: Color, for stream: Int32 = STDOUT_FILENO) -> String {
        isInteractive(stream) && environmentValue("NO_COLOR") == nil
            ? "\u{1B}[\(color.rawValue)m\(text)\u{1B}[0m" : text
    }
}

extension Verdict.Kind {
    var color: Console.Color {
        switch self {
        case .satisfied: .green
        case .unmet: .yellow
        case .refused: .red
        case .unknown: .magenta
        }
    }

    /// The verdict's name, colored and padded to 10 columns.
    var paddedLabel: String {
        Console.colorize(rawValue, color) + String(repeating: " ", count: 10 - rawValue.count)
    }
}
