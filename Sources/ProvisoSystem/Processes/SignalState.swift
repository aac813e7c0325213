import Glibc

/// A snapshot of a process's pending signals and signal dispositions, from `/proc/PID/status`.
package struct SignalState: Sendable {
    /// How a process handles a signal.
    package enum Disposition: Sendable, CaseIterable {
        case defaultAction
        case caught
        case ignored
    }

    private let lines: [Substring]

    package init(of pid: pid_t) {
        lines = FileDescriptor.text(of: "/proc/\(pid)/status")?.split(separator: "\n") ?? []
    }

    package var isReadable: Bool { !lines.isEmpty }

    /// The signals that are pending for the whole process (`ShdPnd`).
    package var pending: Set<Int32> { parseMask("ShdPnd:") }

    package func disposition(of signal: Int32) -> Disposition {
        parseMask("SigIgn:").contains(signal)
            ? .ignored : parseMask("SigCgt:").contains(signal) ? .caught : .defaultAction
    }

    /// Decodes the hexadecimal signal mask on the line that starts with `key`.
    private func parseMask(_ key: String) -> Set<Int32> {
        let digits = lines.first { $0.hasPrefix(key) }?.split(separator: "\t").last
        let mask = digits.flatMap { UInt64($0, radix: 16) } ?? 0
        return Set((1..<_NSIG).filter { mask >> ($0 - 1) & 1 == 1 })
    }
}
