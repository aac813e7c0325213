import Glibc
@_spi(Providers) import ProvisoSystem

/// A `sockaddr` that `getaddrinfo` returned.
struct SocketAddress: Sendable {
    private let family: Int32
    private let bytes: [UInt8]

    /// The address without its port.
    var host: IPAddress {
        bytes.withUnsafeBytes { buffer in
            IPAddress(
                bytes: family == AF_INET
                    ? withUnsafeBytes(of: buffer.loadUnaligned(as: sockaddr_in.self).sin_addr, Array.init)
                    : withUnsafeBytes(of: buffer.loadUnaligned(as: sockaddr_in6.self).sin6_addr, Array.init))
        }
    }

    /// Resolves `endpoint` with `getaddrinfo`, which blocks the calling thread.
    static func resolve(_ endpoint: Endpoint) throws(LookupError) -> [SocketAddress] {
        var hints = addrinfo()
        hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
        var list: UnsafeMutablePointer<addrinfo>?
        let code = getaddrinfo(endpoint.host, String(endpoint.port), &hints, &list)
        guard code == 0, let list else {
            throw LookupError(
                description: "cannot look up \(endpoint.host): \(String(cString: gai_strerror(code)))")
        }
        defer { freeaddrinfo(list) }
        return sequence(first: list.pointee, next: { $0.ai_next?.pointee }).map {
            SocketAddress(
                family: $0.ai_family,
                bytes: Array(UnsafeRawBufferPointer(start: $0.ai_addr, count: Int($0.ai_addrlen))))
        }
    }

    /// Opens a TCP connection, or throws ``SystemError``.
    func connect() async throws -> FileDescriptor {
        let type = Int32(SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue)
        let socket = try FileDescriptor("connect") { Glibc.socket(family, type, 0) }
        var code = bytes.withUnsafeBytes { bytes in
            let address = bytes.baseAddress?.assumingMemoryBound(to: sockaddr.self)
            return Glibc.connect(socket.rawValue, address, socklen_t(bytes.count)) == 0 ? 0 : errno
        }
        if code == EINPROGRESS {
            try await socket.wait(until: .writable)
            var length = socklen_t(MemoryLayout<Int32>.size)
            try systemCall("connect") { getsockopt(socket.rawValue, SOL_SOCKET, SO_ERROR, &code, &length) }
        }
        guard code == 0 else { throw SystemError("connect", code: code) }
        return socket
    }
}

/// A failure of `getaddrinfo` to resolve a host name.
struct LookupError: Error, CustomStringConvertible {
    let description: String
}
