import Glibc
@_spi(Providers) import Proviso
import ProvisoSystem

/// Locates and validates `proviso-host`, which is in the same directory as the symlink-resolved `proviso` executable.
struct PluginHostExecutable {
    /// The path of the `proviso` executable.
    let provisoPath: String

    /// Returns the path of `proviso-host`.
    ///
    /// Only the file is validated, because any user who can write to the directory can also replace `proviso`.
    /// Comparing it with `proviso` also works in a user namespace that hides the owner of both.
    ///
    /// - Throws: `ProvisoError` if the file is missing, has a different owner from `proviso`, or has group or world
    ///   write permission that `proviso` lacks.
    func resolvePath() throws(ProvisoError) -> String {
        let resolved = realpath(provisoPath, nil)
        defer { free(resolved) }
        // After an upgrade, /proc/self/exe is a dangling link, but its target still names the correct directory.
        let targetPath = resolved.map { String(cString: $0) } ?? linkTarget(of: provisoPath) ?? provisoPath
        let path = (targetPath.parentDirectory ?? "") + "/proviso-host"
        var provisoStatus = stat()
        var hostStatus = stat()
        guard stat(provisoPath, &provisoStatus) == 0, lstat(path, &hostStatus) == 0 else {
            throw ProvisoError(
                .notFound, "needs \(path.controlEscaped), which is missing; install Proviso again")
        }
        guard hostStatus.st_uid == provisoStatus.st_uid,
            hostStatus.st_mode & ~provisoStatus.st_mode & (S_IWGRP | S_IWOTH) == 0
        else {
            throw ProvisoError(
                .failed,
                "needs \(path.controlEscaped), which is not trusted; give it the same owner and mode as proviso"
            )
        }
        return path
    }
}
