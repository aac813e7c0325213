import Glibc
@_spi(Providers) import Proviso

/// Returns the value of the environment variable `name`, or `nil` if it is unset or empty.
@_spi(Providers) public func environmentValue(_ name: String) -> String? {
    getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
}

/// Directory operations, and the current user's home and state directories.
@_spi(Providers) public enum Directory {
    /// Returns `proviso` under `XDG_STATE_HOME`.
    public static func state() throws -> String { try StandardDirectories(scope: .user).state() }

    /// Returns the user's home directory.
    public static func home() throws -> String { try StandardDirectories(scope: .user).home() }

    /// Returns the uid that owns `path`, or `nil` if `stat` fails.
    package static func owner(of path: String) -> uid_t? { fileStatus(of: path)?.st_uid }

    /// Creates the directory `path` and its missing parents with mode 0700, like `mkdir -p`.
    public static func create(_ path: String) throws(SystemError) {
        if mkdir(path, 0o700) == 0 || errno == EEXIST { return }
        if errno == ENOENT, let parent = path.parentDirectory, !parent.isEmpty { try create(parent) }
        try systemCall("create \(path.controlEscaped)") {
            mkdir(path, 0o700) == 0 || errno == EEXIST ? 0 : -1
        }
    }

    /// Returns the entry names in `path`, unsorted and without `.` and `..`, or an empty array if it does not exist.
    public static func list(_ path: String) throws(SystemError) -> [String] {
        guard let stream = opendir(path) else {
            let code = errno
            if code == ENOENT { return [] }
            throw SystemError("read \(path.controlEscaped)", code: code)
        }
        defer { closedir(stream) }
        var names: [String] = []
        while let entry = readdir(stream), let offset = MemoryLayout<dirent>.offset(of: \.d_name) {
            let name = (UnsafeRawPointer(entry) + offset).assumingMemoryBound(to: CChar.self)
            names.append(String(cString: name))
        }
        return names.filter { $0 != "." && $0 != ".." }
    }
}

/// Returns the target of the symbolic link at `path`, or `nil` if `readlink` fails.
package func linkTarget(of path: String) -> String? { RawPath(path).linkTarget?.description }

/// Returns the modification time of `path` as the time since 1970, or `nil` if `stat` fails.
package func modificationTime(of path: String) -> Duration? {
    fileStatus(of: path).map { Duration($0.st_mtim) }
}

/// Returns the result of `stat` for `path`, or `nil` if it fails.
func fileStatus(of path: String) -> stat? {
    var status = stat()
    return stat(path, &status) == 0 ? status : nil
}
