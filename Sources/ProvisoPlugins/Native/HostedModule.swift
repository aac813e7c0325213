import Proviso
import ProvisoNative
@_spi(Providers) import ProvisoSystem

/// Runs a native module in `proviso-host` child processes, so that a crash affects only one verdict.
///
/// Each call spawns a new host, except that the host of `describe` is reused for the first non-prompting `evaluate`.
struct HostedModule: PluginRunner {
    /// A running `proviso-host` and the parent's end of its `SOCK_SEQPACKET` socket.
    private struct Host {
        let process: RunningSubprocess
        let socket: FileDescriptor
    }

    let path: String
    let executable: PluginHostExecutable
    /// The host that handled `describe`, until it is reused.
    private let idleHost: Locked<Host?> = Locked(nil)

    func invoke(_ call: PluginCall, timeout: Duration?, clock: OperationClock) async throws -> PluginReply {
        let canReuseHost = call.function == .evaluate && !call.mayPrompt
        let host: Host
        if canReuseHost, let reusedHost = idleHost.withLock({ $0.take() }) {
            host = reusedHost
        } else {
            host = try await startHost(for: call, timeout: timeout, clock: clock) {
                Host(process: try RunningSubprocess($0), socket: $1)
            }
        }
        // A send error means that the host has exited. Its exit status is reported below.
        try? host.socket.sendPacket(call.moduleCall.packet)
        if call.function == .describe,
            case let packet = try await host.process.captureOutput(
                timeout: timeout, clock: clock, until: host.socket.receivePacket), !packet.isEmpty
        {
            // `evaluate` must start in the request's working directory, but `describe` must work without it.
            if call.request.workingDirectory == nil { idleHost.withLock { $0 = host } }
            return try PluginReply(packet: packet)
        }
        let result = try await host.process.waitForResult(timeout: timeout, clock: clock)
        // The exit status cannot serve as the reply, because a module can call exit(0).
        guard let packet = try host.socket.receivePacketIfAvailable(), !packet.isEmpty else {
            let detail = result.errorMessage.map { ": \($0)" } ?? ""
            throw ProvisoError(.subprocessFailed, "crashed: it \(result.status) without replying\(detail)")
        }
        return try PluginReply(packet: packet)
    }

    func watch(_ call: PluginCall) async throws -> AsyncStream<Void> {
        try await startHost(for: call, timeout: nil, clock: .system) { subprocess, socket in
            try socket.sendPacket(call.moduleCall.packet)
            return try subprocess.watch()
        }
    }

    /// Validates the host executable, creates a socket pair, and passes `spawn` the subprocess, whose stdin is one end,
    /// and the other end. `timeout` limits only the validation.
    private func startHost<Started>(
        for call: PluginCall, timeout: Duration?, clock: OperationClock,
        _ spawn: (Subprocess, _ socket: FileDescriptor) throws -> Started
    ) async throws -> Started {
        let hostPath = try await withFileAccess(
            to: executable.provisoPath, timeout: timeout ?? Plugin.defaultTimeout, clock: clock
        ) { [executable] in try executable.resolvePath() }
        let (parentSocket, childSocket) = try FileDescriptor.makeSocketPair()
        var subprocess = Subprocess([hostPath, path], for: call)
        subprocess.input = childSocket
        parentSocket.makeNonBlocking()
        return try spawn(subprocess, parentSocket)
    }
}
