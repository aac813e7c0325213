import Glibc

/// A path as raw bytes, which need not be valid UTF-8.
struct RawPath: Hashable, Sendable, CustomStringConvertible {
    static let root: RawPath = RawPath("/")
    private static let slash: UInt8 = UInt8(ascii: "/")

    let bytes: [UInt8]

    init(_ bytes: some Sequence<UInt8>) { self.bytes = Array(bytes) }

    init(_ text: String) { self.init(text.utf8) }

    static var workingDirectory: RawPath? {
        guard let text = getcwd(nil, 0) else { return nil }
        defer { free(text) }
        return RawPath(UnsafeRawBufferPointer(start: text, count: strlen(text)))
    }

    var description: String { String(decoding: bytes, as: UTF8.self) }
    var cString: [CChar] { bytes.map(CChar.init(truncatingIfNeeded:)) + [0] }
    var isAbsolute: Bool { bytes.first == Self.slash }
    var components: [RawPath] { bytes.split(separator: Self.slash).map(RawPath.init) }

    /// The parent directory of this absolute path, or `nil` for the root.
    var parent: RawPath? {
        guard self != .root, let end = bytes.lastIndex(of: Self.slash) else { return nil }
        return RawPath(bytes[..<max(end, 1)])
    }

    /// The target of the symbolic link at this path, or `nil` if `readlink` fails.
    var linkTarget: RawPath? {
        withUnsafeTemporaryAllocation(of: CChar.self, capacity: Int(PATH_MAX)) { buffer in
            let length = buffer.baseAddress.map { readlink(cString, $0, buffer.count) } ?? 0
            return length > 0 ? RawPath(UnsafeRawBufferPointer(buffer).prefix(length)) : nil
        }
    }

    func appending(_ name: RawPath) -> RawPath {
        RawPath(bytes + (bytes.last == Self.slash ? [] : [Self.slash]) + name.bytes)
    }
}
