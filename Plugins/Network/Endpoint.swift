import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso

/// A host and a TCP port.
struct Endpoint: Hashable, Sendable, CustomStringConvertible {
    private static let defaultPorts: [String: UInt16] = [
        "http": 80, "https": 443, "ws": 80, "wss": 443, "dav": 80, "davs": 443, "ftp": 21, "ssh": 22,
        "sftp": 22, "git": 9418, "rsync": 873, "smb": 445, "nfs": 2049, "imaps": 993, "ldap": 389,
        "ldaps": 636,
    ]

    /// A host name, or an IPv4 or IPv6 address.
    let host: String
    let port: UInt16

    /// Parses `HOST`, `HOST:PORT`, an IPv6 address with or without brackets, a URL, or a remote path in the syntax of
    /// scp, rsync, restic or mount. The default port is 443.
    init(parsing text: String) throws(RequestError) {
        let text = Self.makeURL(fromRemotePath: text.trimmed) ?? text.trimmed
        let authority = (Self.isIPv6(text) ? "[\(text)]" : text).replacing("%", with: "%25")
        // Error messages omit `text`, because a URL may contain a password.
        guard text.utf8.count <= 2048, text.controlEscaped == text,
            let url = URLComponents(string: text.contains("://") ? text : "https://" + authority),
            let name = url.host?.filter({ $0 != "[" && $0 != "]" }),
            Self.isIPv6(name) || Self.isHostName(name)
        else {
            throw RequestError(
                "invalid host; expected an ASCII name such as example.org, example.org:22, [::1]:22 or a URL")
        }
        let scheme = url.scheme?.lowercased() ?? ""
        let hasPort = url.rangeOfPort?.isEmpty == false
        guard let port = hasPort ? url.port.flatMap(UInt16.init(exactly:)) : Self.defaultPorts[scheme],
            port > 0
        else {
            throw RequestError(
                hasPort
                    ? "invalid port; expected a number from 1 to 65535"
                    : "the scheme \(scheme.quoted) has no default port; specify one")
        }
        host = Self.isHostName(name) ? name.lowercased() : name
        self.port = port
    }

    /// `HOST:PORT`, in a form that ``init(parsing:)`` accepts.
    var description: String { host.contains(":") ? "[\(host)]:\(port)" : "\(host):\(port)" }

    /// Converts a remote path such as `me@host:/srv` to a URL with its protocol's scheme. Returns `nil` for other text.
    private static func makeURL(fromRemotePath text: String) -> String? {
        guard !isIPv6(text) else { return nil }
        if text.hasPrefix("//") { return "smb:" + text }
        let (head, tail) = splitAtColon(text)
        // restic prefixes a repository with its backend name.
        if ["sftp", "rest", "s3"].contains(head.lowercased()), !tail.hasPrefix("/"), Int(tail) == nil,
            !tail.isEmpty
        {
            if tail.contains("://") { return tail }
            return head.lowercased() == "sftp" ? "ssh://" + splitAtColon(tail).head : "https://" + tail
        }
        guard !text.contains("://"), !head.contains("/") else { return nil }
        let hasUser = head.contains("@")
        let hasPort = tail.first?.isNumber == true && tail.prefix { $0 != "/" }.allSatisfy(\.isNumber)
        if hasPort { return hasUser ? "ssh://" + text : nil }
        if tail.hasPrefix(":") { return "rsync://" + head }
        return hasUser || (!tail.contains("@") && tail.contains(where: "/~".contains)) ? "ssh://" + head : nil
    }

    /// Splits at the first colon that is outside brackets.
    private static func splitAtColon(_ text: String) -> (head: String, tail: String) {
        let start = text.prefix { $0 != ":" }.contains("[") ? text.firstIndex(of: "]") : nil
        guard let colon = text[(start ?? text.startIndex)...].firstIndex(of: ":") else { return (text, "") }
        return (String(text[..<colon]), String(text[colon...].dropFirst()))
    }

    private static func isHostName(_ text: some StringProtocol) -> Bool {
        (1...253).contains(text.utf8.count)
            && text.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "-._".contains($0)) }
    }

    /// Returns whether `text` is an IPv6 address, with an optional `%ZONE` suffix.
    private static func isIPv6(_ text: String) -> Bool {
        var address = in6_addr()
        let parts = text.split(separator: "%", maxSplits: 1, omittingEmptySubsequences: false)
        return inet_pton(AF_INET6, String(parts[0]), &address) == 1
            && parts.dropFirst().allSatisfy(isHostName)
    }
}
