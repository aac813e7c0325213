import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem

/// Manages the controlling terminal's foreground process group (`tcsetpgrp`) when Proviso is a shell job by itself.
///
/// Without Proviso, the command would be the job's process group leader, which programs such as `timeout` rely on. The
/// command therefore gets its own process group, which is in the foreground whenever the job is.
final class TerminalJobControl: Sendable {
    private let device: FileDescriptor
    private let foregroundFlag: Locked<Bool>

    /// Sets the process group and the terminal in `configuration`. Returns `nil` if there is no controlling terminal,
    /// or if a script or a pipeline shares Proviso's process group.
    init?(for configuration: inout SpawnConfiguration) {
        guard getpgrp() == getpid(), !Terminal.isPiped(STDOUT_FILENO), !Terminal.isPiped(STDERR_FILENO),
            let device = try? FileDescriptor(opening: "/dev/tty", flags: O_RDWR | O_NONBLOCK)
        else { return nil }
        let isInForeground = tcgetpgrp(device.rawValue) == getpgrp()
        configuration.processGroupMode = .newGroup
        configuration.terminal = isInForeground ? device : nil
        self.device = device
        foregroundFlag = Locked(isInForeground)
    }

    var isCommandInForeground: Bool { foregroundFlag.current }

    /// Makes `group` the foreground process group. Returns `false` if Proviso is not in the foreground or the call
    /// fails.
    @discardableResult
    func setForeground(_ group: pid_t) -> Bool {
        guard tcgetpgrp(device.rawValue) == getpgrp(), tcsetpgrp(device.rawValue, group) == 0 else {
            return false
        }
        foregroundFlag.withLock { $0 = true }
        return true
    }

    /// Makes Proviso's process group the foreground group again, if the command's was.
    func restoreForeground() {
        guard foregroundFlag.withLock({ exchange(&$0, with: false) }) else { return }
        // If Proviso was stopped in the meantime, the shell is in the foreground and must remain there.
        if tcgetpgrp(device.rawValue) != getpgid(getppid()) { tcsetpgrp(device.rawValue, getpgrp()) }
    }
}
