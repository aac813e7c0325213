import CProviso
import Glibc
import Proviso

/// A pidfd: a reference to one process that is safe against pid reuse.
package struct ProcessHandle: Sendable {
    private let descriptor: FileDescriptor

    package init(pid: pid_t) throws(SystemError) {
        descriptor = try FileDescriptor("open a pidfd for process \(pid)") { proviso_pidfd_open(pid) }
    }

    /// Fails unless the process that started at `startTime` is still running.
    package init?(pid: pid_t, startTime: UInt64) {
        guard let handle = try? ProcessHandle(pid: pid), ProcessStatus(pid: pid)?.startTime == startTime
        else { return nil }
        self = handle
    }

    /// Sends `signal` with `value`, as `sigqueue` does, and returns whether that succeeded.
    @discardableResult
    package func send(_ signal: Int32, value: Int32 = 0) -> Bool {
        proviso_pidfd_signal(descriptor.rawValue, signal, value) == 0
    }

    package func waitForExit() async throws { try await descriptor.wait(until: .readable) }
}
