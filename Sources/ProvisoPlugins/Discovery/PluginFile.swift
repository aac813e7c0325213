import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// An executable, native module or manifest in a plugin directory.
struct PluginFile: Hashable, Sendable {
    private static let manifestExtensions: [String] = [".json", ".json5", ".JSON"]
    private static let scriptExtensions: [String] = [
        ".sh", ".bash", ".zsh", ".fish", ".py", ".pl", ".rb", ".js", ".lua",
    ]

    /// The condition name: the lowercased file name without its script, module or manifest extension.
    let name: String
    let path: String
    private let fileExtension: String

    /// Returns `nil` for hidden files, editor backups, and names that contain a colon or a control character.
    init?(_ fileName: String, in directory: String) {
        let lowercasedName = fileName.lowercased()
        fileExtension =
            ([".so"] + Self.manifestExtensions + Self.scriptExtensions).first(where: lowercasedName.hasSuffix)
            ?? ""
        name = String(lowercasedName.dropLast(fileExtension.count))
        path = "\(directory)/\(fileName)"
        guard !name.isEmpty, !name.hasPrefix("."), !name.hasSuffix("~"), !name.contains(":"),
            name.controlEscaped == name
        else { return nil }
    }

    /// Returns the file names to probe for the plugin `name`, which avoids listing the directory.
    static func candidateFileNames(for name: String) -> [String] {
        (["", ".so"] + scriptExtensions).map { name + $0 }
    }

    var isNative: Bool { fileExtension == ".so" }
    var isManifest: Bool { Self.manifestExtensions.contains(fileExtension) }
    var exists: Bool { Self.exists(path) }

    /// Returns whether `requestedName` is the plugin's name or, for a script, its name with the extension.
    func hasName(_ requestedName: String) -> Bool {
        name == requestedName || (!isNative && !isManifest && name + fileExtension == requestedName)
    }

    /// Returns the path of the adjacent manifest, such as `nas.json` or `nas.sh.json` for `nas.sh`, or `nil` if there
    /// is none. Throws if there is more than one.
    func manifestPath() throws(PluginError) -> String? {
        let directory = path.parentDirectory ?? ""
        let stems = Set([path, String(path.dropLast(fileExtension.count)), "\(directory)/\(name)"]).sorted()
        let matches = stems.flatMap { stem in Self.manifestExtensions.map { stem + $0 } }.filter(Self.exists)
        guard matches.count <= 1 else {
            throw PluginError(
                matches[0], "is a duplicate manifest: \(matches[1].controlEscaped) also exists; remove one")
        }
        return matches.first
    }

    private static func exists(_ path: String) -> Bool {
        var status = stat()
        return lstat(path, &status) == 0
    }

    /// Throws if the file is not executable, is empty, starts with a byte order mark or has a CRLF shebang line. An
    /// empty script would exit with 0 and count as satisfied.
    func validateExecutable() throws(PluginError) {
        guard access(path, X_OK) == 0 else {
            throw PluginError(path, "is not executable; run chmod +x on it")
        }
        guard let header = try? FileDescriptor.contents(of: path, limit: 0) else { return }
        if header.allSatisfy({ $0 <= UInt8(ascii: " ") }) {
            throw PluginError(path, "is empty; install it again")
        }
        if header.starts(with: "\u{FEFF}".utf8) {
            throw PluginError(path, "starts with a byte order mark; save it without one")
        }
        if header.starts(with: "#!".utf8),
            header.first(where: { "\r\n".utf8.contains($0) }) == UInt8(ascii: "\r")
        {
            throw PluginError(path, "has CRLF line endings; save it with LF")
        }
    }

    /// Throws if another user can modify or replace the file at `path`.
    static func validatePermissions(of path: String) throws(PluginError) {
        do { try PathPermissionValidator.validate(path) } catch { throw PluginError(path, error.reason) }
    }
}

/// An error in a plugin, as opposed to an error in the request.
struct PluginError: Error, Hashable, CustomStringConvertible {
    let path: String
    /// The text that follows "plugin PATH" in `description`, such as "is not executable".
    let cause: String

    init(_ path: String, _ cause: String) {
        self.path = path
        self.cause = cause
    }

    var description: String { "plugin \(path.controlEscaped) \(cause)" }
}
