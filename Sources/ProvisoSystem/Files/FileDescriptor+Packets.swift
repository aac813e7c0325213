import Glibc

/// `SOCK_SEQPACKET` sockets for messages between Proviso's processes.
extension FileDescriptor {
    /// Creates a pair of connected, close-on-exec sockets that preserve message boundaries.
    package static func makeSocketPair() throws(SystemError) -> (FileDescriptor, FileDescriptor) {
        var descriptors: [Int32] = [-1, -1]
        let type = Int32(SOCK_SEQPACKET.rawValue | SOCK_CLOEXEC.rawValue)
        try systemCall("create a socket pair") { socketpair(AF_UNIX, type, 0, &descriptors) }
        return (FileDescriptor(owning: descriptors[0]), FileDescriptor(owning: descriptors[1]))
    }

    /// Waits for the next message on a non-blocking socket. Returns an empty array at end of file.
    package func receivePacket() async throws -> [UInt8] {
        while true {
            if let packet = try receivePacketIfAvailable() { return packet }
            try await wait(until: .readable)
        }
    }

    /// Returns the next message, an empty array at end of file, or `nil` if the read would block.
    package func receivePacketIfAvailable() throws(SystemError) -> [UInt8]? {
        var size = recv(rawValue, nil, 0, Int32(MSG_PEEK | MSG_TRUNC))
        // `ECONNRESET` means only that the peer closed with unread data. The messages that it sent are still queued.
        if size < 0, errno == ECONNRESET { size = recv(rawValue, nil, 0, Int32(MSG_PEEK | MSG_TRUNC)) }
        return size < 0 && errno == EAGAIN ? nil : try readAvailable(upTo: max(size, 1))
    }

    /// Sends one message. If the peer has closed its socket, this throws instead of raising SIGPIPE.
    package func sendPacket(_ bytes: some Sequence<UInt8>) throws(SystemError) {
        let packet = Array(bytes)
        try systemCall("send a message") { send(rawValue, packet, packet.count, Int32(MSG_NOSIGNAL)) }
    }
}
