/// Masks the values of potentially secret environment variables in the text of desktop notifications.
package struct SecretMask: Sendable {
    private static let replacement: String = "***"
    private static let secretNameParts: [String] = ["PASS", "PW", "SECRET", "TOKEN", "KEY", "CRED", "AUTH"]
    /// Shorter values, such as `1` or `yes`, are masked only if the variable's name contains one of `secretNameParts`.
    private static let minimumLength: Int = 4

    /// Sorted longest first, so that a secret that contains another is masked completely.
    private let secrets: [String]

    /// Treats every value in `variables` as a secret, except short values and plain absolute paths whose variable name
    /// contains none of `secretNameParts`.
    package init(_ variables: [(key: String, value: String)]) {
        secrets = Set(variables.flatMap(Self.secrets)).sorted { ($0.count, $0) > ($1.count, $1) }
    }

    /// Returns `text` with each secret replaced.
    package func apply(to text: String) -> String {
        secrets.reduce(text) { $0.replacing($1, with: Self.replacement) }
    }

    private static func secrets(key: String, value: String) -> [String] {
        let isNamedSecret = secretNameParts.contains(where: key.uppercased().contains)
        let isPath = value.hasPrefix("/") && !value.contains(where: ":@=?".contains)
        guard !value.isEmpty, isNamedSecret || (!isPath && value.count >= minimumLength) else { return [] }
        // `sh -x` splits a value at its quotes, and a program may print only the password component of a URL.
        let credentials = value.lastIndex(of: "@").map { value[..<$0].split(separator: ":").suffix(1) } ?? []
        let fragments = isNamedSecret ? value.split(whereSeparator: "'\"\\".contains) : []
        return [value] + (credentials + fragments).filter { $0.count >= minimumLength }.map(String.init)
    }
}
