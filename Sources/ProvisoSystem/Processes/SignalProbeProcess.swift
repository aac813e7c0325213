import CProviso
import Glibc

/// A child in this process's process group that blocks every signal, so that the signals it receives stay pending.
///
/// The kernel does not report whether a signal was sent to one process or to a group. A signal that the probe also
/// received was not sent to this process alone.
package struct SignalProbeProcess: Sendable {
    private let process: ChildProcess

    package init() throws {
        let pid = proviso_process_title.withName("Proviso-witness") { title in
            withUnsafePointer(to: title, proviso_start_signal_probe)
        }
        guard pid > 0 else { throw SystemError("start a process", code: -pid) }
        process = try ChildProcess(adopting: pid)
    }

    /// The signals that the probe has received. The set never clears.
    package var pendingSignals: Set<Int32> { SignalState(of: process.pid).pending }

    package func terminate() { process.send(SIGKILL) }

    package func waitForExit() async { _ = await process.exitStatus }
}
