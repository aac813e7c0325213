/// Path parsing by UTF-8 bytes, as in the kernel. `Character` is unsuitable: a slash and a following combining mark
/// form one grapheme cluster.
extension String {
    private static let slash: UInt8 = UInt8(ascii: "/")

    package var isAbsolutePath: Bool { utf8.first == Self.slash }

    /// Whether it contains a slash, and so is a path instead of a bare name.
    package var hasSlash: Bool { utf8.contains(Self.slash) }

    /// The non-empty components between slashes.
    package var pathSegments: [String] { utf8.split(separator: Self.slash).map { String(Substring($0)) } }

    /// The text before the last slash, which is empty for an entry of the root directory, or `nil` without a slash.
    package var parentDirectory: String? {
        utf8.lastIndex(of: Self.slash).map { String(Substring(utf8[..<$0])) }
    }
}
