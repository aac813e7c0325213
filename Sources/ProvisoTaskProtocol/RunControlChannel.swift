import FoundationEssentials
import Glibc
import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// One end of the `SOCK_SEQPACKET` socket pair between the system service and a run that it started. Both processes run
/// as root.
///
/// Sending never blocks, and each side immediately detects that its peer has closed the socket.
package struct RunControlChannel: Sendable {
    /// A message on the channel, encoded as one JSON packet.
    package enum Message: Codable, Hashable {
        /// Service to run: the task file that polkit authorized, the initiator, and the protocol version, which 0.2.0
        /// omits.
        case start(file: Data, RunRecord.Initiator, version: Int? = RunControlChannel.version)
        /// Service to run: a request to cancel.
        case cancel
        /// Run to service: a progress message for the initiator.
        case progress(ProgressMessage)
        /// Run to service: the final message.
        case result(RunResult)

        /// The wire names. They cannot change, because after an upgrade the old service starts the new executable.
        private enum CodingKeys: String, CodingKey {
            case start = "order"
            case cancel
            case progress = "remark"
            case result = "ending"
        }
    }

    /// The protocol version. After an upgrade or downgrade, the running service and the executable that it starts can
    /// have different versions.
    package static let version: Int = 1

    private let socket: FileDescriptor

    package init(_ socket: FileDescriptor) {
        self.socket = socket
        socket.makeNonBlocking()
    }

    /// Whether the peer has closed the socket (`POLLHUP`).
    package var isClosed: Bool {
        var state = pollfd(fd: socket.rawValue, events: 0, revents: 0)
        return withExtendedLifetime(socket) { poll(&state, 1, 0) } != 0
    }

    /// Sends `message` without blocking. It is dropped if the peer has closed the socket or the send buffer is full.
    package func send(_ message: Message) { try? socket.sendPacket(JSONEncoder.proviso.encode(message)) }

    /// Returns the next message, or `nil` if the peer has closed the socket.
    package func receive() async throws -> Message? {
        let packet = try await socket.receivePacket()
        return packet.isEmpty ? nil : try JSONDecoder.read(from: packet)
    }

    /// Waits for the service's first message, and returns the authorized task file and the initiator.
    ///
    /// - Throws: ``ProvisoError`` if it is not a start message, or if its protocol version is newer than ``version``.
    package func receiveStart() async throws -> (file: Data, initiator: RunRecord.Initiator) {
        guard case .start(let file, let initiator, let version) = try await receive() else {
            throw ProvisoError(
                .invalidData, "protocol error: expected a start message from \(TaskInterface.name)")
        }
        if let version, version > Self.version {
            throw ProvisoError(
                .unsupported,
                "the system service uses protocol version \(version), and this program \(Self.version)",
                remedy: "restart the service")
        }
        return (file, initiator)
    }

    package func close() { shutdown(socket.rawValue, Int32(SHUT_RDWR)) }
}
