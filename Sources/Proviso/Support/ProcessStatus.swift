import Glibc

/// The fields of `/proc/PID/stat` that Proviso uses.
package struct ProcessStatus: Sendable {
    package let pid: Int32
    package let name: String
    /// Whether the process is a zombie or dead, and has no running threads.
    package let hasExited: Bool
    package let isRunning: Bool
    package let isStopped: Bool
    package let parentPID: Int32
    package let processGroup: Int32
    package let session: Int32
    /// The controlling terminal's device number, or 0.
    package let terminal: Int
    /// The foreground process group of the controlling terminal (`tpgid`).
    package let foregroundGroup: Int32
    /// The start time in clock ticks since boot. It distinguishes processes that reuse a PID.
    package let startTime: UInt64

    /// Returns `nil` if the file cannot be read or parsed, for example because the process does not exist.
    package init?(pid: Int32) {
        let descriptor = open("/proc/\(pid)/stat", O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { return nil }
        defer { close(descriptor) }
        let bytes = [UInt8](unsafeUninitializedCapacity: 1024) { buffer, count in
            count = max(0, read(descriptor, buffer.baseAddress, buffer.count))
        }
        // The `comm` field may contain spaces and parentheses.
        guard let start = bytes.firstIndex(of: UInt8(ascii: "(")),
            let end = bytes.lastIndex(of: UInt8(ascii: ")"))
        else { return nil }
        let fields = bytes[(end + 1)...].split(separator: UInt8(ascii: " "), maxSplits: 20)
            .map { String(decoding: $0, as: UTF8.self) }
        guard fields.count > 19, let parentPID = Int32(fields[1]), let processGroup = Int32(fields[2]),
            let session = Int32(fields[3]), let terminal = Int(fields[4]),
            let foregroundGroup = Int32(fields[5]), let startTime = UInt64(fields[19])
        else { return nil }
        self.pid = pid
        self.name = String(decoding: bytes[(start + 1)..<end], as: UTF8.self)
        // A process whose main thread has exited has the state Z while its other threads are running.
        self.hasExited = (fields[0] == "Z" || fields[0] == "X") && Int(fields[17]) ?? 0 <= 1
        self.isRunning = fields[0] == "R"
        self.isStopped = fields[0] == "T" || fields[0] == "t"
        self.parentPID = parentPID
        self.processGroup = processGroup
        self.session = session
        self.terminal = terminal
        self.foregroundGroup = foregroundGroup
        self.startTime = startTime
    }
}
