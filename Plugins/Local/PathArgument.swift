import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// The argument of `path:` and `mounted:`.
///
/// Unexpanded shell syntax is rejected: as a literal path it would not exist, so `--unless` would always hold.
struct PathArgument: ParameterValue {
    private let argument: String

    init(parameter text: String) { argument = text }

    /// Returns the path with a leading `~/` expanded, because a shell does not expand it after the colon.
    ///
    /// - Throws: `RequestError` if the path contains shell syntax, unless `isLiteral` is true or the path exists. A
    ///   relative path is looked up in `directory`.
    func makePath(isLiteral: Bool, in directory: String?) throws -> String {
        let path = try expandTilde()
        if !isLiteral, let diagnostic = Self.diagnoseShellSyntax(in: argument),
            access(path.resolved(in: directory), F_OK) != 0
        {
            throw RequestError(
                "the path \(argument.quoted) \(diagnostic), or add --with literal=yes if that is its name")
        }
        return path
    }

    private func expandTilde() throws -> String {
        guard argument == "~" || argument.hasPrefix("~/") else { return argument }
        let home = try Directory.home()
        guard !home.contains("\u{FFFD}") else {
            throw RequestError(
                "the path of your home directory is not UTF-8; use a symbolic link to it instead of ~")
        }
        return home + argument.dropFirst()
    }

    /// Returns the `/dev/disk/by-*` symbolic link for an fstab tag such as `LABEL=Backup`, and otherwise the path.
    func makeMountTarget(isLiteral: Bool, in directory: String?) throws -> String {
        let parts = argument.split(separator: "=", maxSplits: 1)
        guard parts.count == 2, case let tag = parts[0].trimmed.lowercased(),
            ["uuid", "label", "partuuid", "partlabel"].contains(tag)
        else { return try makePath(isLiteral: isLiteral, in: directory) }
        // udev hex-escapes all other ASCII characters, as in \x20.
        let name = parts[1].trimmed.filter { $0 != "\"" }.map { character -> String in
            guard let code = character.asciiValue, !character.isLetter, !character.isNumber,
                !"#+-.:=@_".contains(character)
            else { return String(character) }
            return "\\x" + String(code, radix: 16)
        }.joined()
        // UUIDs are lowercase, except for the short volume serial numbers of FAT and NTFS.
        let linkName =
            !tag.hasSuffix("uuid")
            ? name : tag == "uuid" && name.count <= 16 ? name.uppercased() : name.lowercased()
        return "/dev/disk/by-\(tag)/\(linkName)"
    }

    /// Returns a description of the unexpanded shell syntax in `path` and its remedy, or `nil` if there is none.
    private static func diagnoseShellSyntax(in path: String) -> String? {
        let encloses = { (open: Character, close: Character) in path.drop { $0 != open }.contains(close) }
        let afterDollars = path.split(separator: "$", omittingEmptySubsequences: false).dropFirst()
        if path.trimmed != path { return "starts or ends with white space; remove that" }
        if path.first.map("\"'".contains) == true { return "starts with a quote; remove the quotes" }
        if path.lowercased().hasPrefix("file://") { return "is a URL; give the path alone" }
        if path.hasPrefix("~"), path != "~", !path.hasPrefix("~/") {
            return "starts with ~USER; give the absolute path of that home directory"
        }
        if afterDollars.contains(where: { $0.first.map { $0.isLetter || "_{(".contains($0) } == true }) {
            return "contains a variable that no shell has expanded; use double quotes or ~/"
        }
        if path.contains(where: "*?".contains) || encloses("[", "]") || encloses("{", "}") {
            return "is a pattern, which is not expanded; use command:'set -- PATTERN; test -e \"$1\"'"
        }
        return nil
    }
}

extension String {
    /// Returns the path prefixed with `directory`, unless it is absolute or `directory` is `nil`.
    func resolved(in directory: String?) -> String {
        directory.flatMap { utf8.first == UInt8(ascii: "/") ? nil : "\($0)/\(self)" } ?? self
    }
}

extension Parameter<Bool> {
    static var literal: Parameter {
        .option(
            "literal", "yes takes *, ?, $, brackets, quotes and white space as part of the name",
            default: false)
    }
}
