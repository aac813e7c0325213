import Glibc
@_spi(Providers) import Proviso

/// The controlling terminal (`/dev/tty`), for one prompt at a time. It never reads standard input.
@_spi(Providers) public struct Terminal: Sendable {
    private static let promptQueue: AsyncOperationQueue = AsyncOperationQueue(maxConcurrent: 1)

    private let device: FileDescriptor

    /// Whether this process belongs to a remote login, such as an SSH session.
    ///
    /// It also checks the names of the ancestor processes, because sudo removes the `SSH_` variables.
    public static var isRemote: Bool {
        ["SSH_CONNECTION", "SSH_TTY"].contains { environmentValue($0) != nil }
            || Subject.current.ancestry.contains {
                ["sshd", "sshd-session", "dropbear", "mosh-server"].contains($0.programName)
            }
    }

    /// Whether another program appears to use the terminal: it is not in canonical mode, as under an editor, or
    /// standard output is a pipe, possibly to a pager. It is also `true` if there is no terminal.
    public static var isInUse: Bool {
        var settings = termios()
        guard let device = try? FileDescriptor(opening: "/dev/tty", flags: O_RDONLY | O_NONBLOCK),
            withExtendedLifetime(device, { tcgetattr(device.rawValue, &settings) }) == 0
        else { return true }
        return settings.c_lflag & tcflag_t(ICANON) == 0 || isPiped(STDOUT_FILENO)
    }

    /// Returns whether `descriptor` is a pipe or a socket.
    package static func isPiped(_ descriptor: Int32) -> Bool {
        var status = stat()
        return fstat(descriptor, &status) == 0 && [S_IFIFO, S_IFSOCK].contains(status.st_mode & S_IFMT)
    }

    /// Runs `body` once no other prompt of this process uses the terminal, and then restores its `termios` settings.
    public static func withExclusiveUse<Success: Sendable>(
        _ body: @escaping @Sendable (Terminal) async throws -> Success
    ) async throws -> Success {
        try await promptQueue.add {
            let device = try FileDescriptor(opening: "/dev/tty", flags: O_RDWR)
            var settings = termios()
            tcgetattr(device.rawValue, &settings)
            defer { tcsetattr(device.rawValue, TCSANOW, &settings) }
            return try await body(Terminal(device: device))
        }.join()
    }

    /// Writes `prompt` and returns the next line of input, trimmed, or `nil` at end of file.
    ///
    /// Input that was typed before the prompt is discarded, so that it is not taken as the response.
    public func readLine(prompt: String) async throws -> String? {
        var settings = termios()
        tcgetattr(device.rawValue, &settings)
        settings.c_lflag |= tcflag_t(ICANON | ECHO | ISIG)
        settings.c_iflag |= tcflag_t(ICRNL)
        tcsetattr(device.rawValue, TCSAFLUSH, &settings)
        try device.write(prompt.utf8)
        let input = try FileDescriptor(opening: "/dev/tty", flags: O_RDONLY)
        guard let line = try? await input.read(), line.last == UInt8(ascii: "\n") else {
            // Discards the partial line, which the shell would otherwise read.
            tcflush(device.rawValue, TCIFLUSH)
            try? device.write("\n".utf8)
            try Task.checkCancellation()
            return nil
        }
        return String(decoding: line, as: UTF8.self).trimmed
    }
}
