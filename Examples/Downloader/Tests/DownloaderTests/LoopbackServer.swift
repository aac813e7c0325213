import Foundation
import ProvisoTesting

/// A minimal HTTP server for range requests, on an ephemeral port of the loopback interface.
final class LoopbackServer: Sendable {
    /// The path of each request whose range begins at offset 0.
    let requestedPaths: Watched<[String]> = Watched([])
    private let listener: Int32 = socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
    private let port: UInt16

    /// Serves `file` at every path. `status` returns the HTTP status code for a path, which is 206 for success.
    init(serving file: Data, status: @escaping @Sendable (_ path: String) async -> Int) throws {
        var address = sockaddr_in()
        address.sin_family = sa_family_t(AF_INET)
        address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
        var size = socklen_t(MemoryLayout<sockaddr_in>.size)
        let isListening = withUnsafeMutableBytes(of: &address) { [listener] bytes in
            let pointer = bytes.baseAddress?.assumingMemoryBound(to: sockaddr.self)
            return bind(listener, pointer, size) == 0 && getsockname(listener, pointer, &size) == 0
                && listen(listener, 16) == 0
        }
        guard isListening else { throw POSIXError(.EADDRNOTAVAIL) }
        port = UInt16(bigEndian: address.sin_port)
        Thread.detachNewThread { [listener, requestedPaths] in
            while case let client = accept(listener, nil, nil), client >= 0 {
                let connection = FileHandle(fileDescriptor: client, closeOnDealloc: true)
                let request = String(decoding: connection.availableData, as: UTF8.self)
                guard let match = request.firstMatch(of: /(?s)GET (\S+).*bytes=(\d+)-(\d+)/),
                    let first = Int(match.2), let last = Int(match.3)
                else { continue }
                let path = String(match.1)
                let chunk = file.prefix(last + 1).dropFirst(first)
                if first == 0 { requestedPaths.update { $0.append(path) } }
                Task {
                    let header = """
                        HTTP/1.1 \(await status(path)) Answer\r
                        Content-Range: bytes \(first)-\(first + chunk.count - 1)/\(file.count)\r
                        Content-Length: \(chunk.count)\r\nConnection: close\r\n\r\n
                        """
                    Thread.detachNewThread { try? connection.write(contentsOf: Data(header.utf8) + chunk) }
                }
            }
            close(listener)
        }
    }

    deinit { shutdown(listener, Int32(SHUT_RDWR)) }

    func makeURL(_ name: String) -> URL {
        URL(string: "http://127.0.0.1:\(port)/\(name)") ?? URL(filePath: name)
    }
}
