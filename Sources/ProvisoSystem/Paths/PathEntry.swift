import CProviso
import Glibc
@_spi(Providers) import Proviso

/// The `statx` information about an existing file.
@_spi(Providers) public struct PathEntry: Sendable {
    /// The result of looking up a path.
    public enum LookupResult: Sendable {
        /// The path does not exist, or is a dangling symbolic link.
        case notFound
        /// The path is on a file system whose server has disconnected.
        case disconnected
        /// The path exists.
        case found(PathEntry)
    }

    /// For a block device, its number as `MAJOR:MINOR`.
    public let blockDevice: String?
    let mountID: UInt64
    let isMountRoot: Bool

    /// Looks up `path`, following symbolic links. It has no timeout for a hung file server, but can be cancelled.
    ///
    /// With `triggeringAutomount`, an automount point at `path` is mounted first.
    public static func lookUp(_ path: String, triggeringAutomount: Bool = false) async throws -> LookupResult
    {
        guard !path.utf8.contains(0) else { throw RequestError("a path cannot contain a NUL character") }
        return try await withProbedPath(path, triggeringAutomount: triggeringAutomount) { code in
            try code == 0 ? readStatus(at: path) : makeResult(for: code, at: path)
        }
    }

    private static func readStatus(at path: String) throws(SystemError) -> LookupResult {
        var status = proviso_file_status()
        guard proviso_statx(path, &status) == 0 else { return try makeResult(for: errno, at: path) }
        return .found(
            PathEntry(
                blockDevice: status.is_block_device ? "\(status.device_major):\(status.device_minor)" : nil,
                mountID: status.mount_id, isMountRoot: status.is_mount_root))
    }

    /// Returns the result that the `errno` value `code` stands for, or throws if it is another error.
    private static func makeResult(for code: Int32, at path: String) throws(SystemError) -> LookupResult {
        switch code {
        case ENOENT, ENOTDIR: .notFound
        case ENOTCONN, ECONNABORTED, EHOSTDOWN, ESTALE: .disconnected
        default: throw SystemError("stat '\(path.controlEscaped)'", code: code)
        }
    }
}
