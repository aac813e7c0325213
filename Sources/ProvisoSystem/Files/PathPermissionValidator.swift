import CProviso
import Glibc
@_spi(Providers) import Proviso

/// Checks the owner and mode of every component of a path, so that only root and the current user can control the file
/// that it resolves to.
///
/// It rejects a component that is world-writable, group-writable by other users, or owned by another non-root user.
package enum PathPermissionValidator {
    /// A path failed validation.
    package struct InsecurePathError: Error {
        /// The text that follows the path in a message, such as "is not a regular file".
        package let reason: String

        fileprivate init(_ reason: String) { self.reason = reason }
    }

    private static let maxSymlinkCount: Int = 40

    /// The file type that a path must resolve to.
    package enum FileType: Sendable {
        case file
        /// A directory in which other users cannot create entries.
        case directory
        /// Any file, such a directory, or a missing entry in such a directory.
        case anyType
    }

    /// Like ``validate(_:expecting:)``, but throws a complete message that starts with "the `label` `path`".
    package static func validate(_ path: String, label: String, expecting expectedType: FileType = .file)
        throws(RequestError)
    {
        do { try validate(path, expecting: expectedType) } catch {
            throw RequestError(.notPermitted, "the \(label) \(path.controlEscaped) \(error.reason)")
        }
    }

    /// Validates the absolute `path`, and every directory and symbolic link that its resolution traverses.
    package static func validate(_ path: String, expecting expectedType: FileType = .file)
        throws(InsecurePathError)
    {
        guard path.isAbsolutePath else { throw InsecurePathError("is not an absolute path") }
        var resolvedPath = ""
        var components = ArraySlice(["."] + path.pathSegments)
        var symlinkCount = 0
        var status = stat()
        while let component = components.popFirst() {
            let directory = resolvedPath.isEmpty ? "/" : resolvedPath
            let current = component == "." ? directory : "\(resolvedPath)/\(component)"
            guard symlinkCount < maxSymlinkCount else {
                throw InsecurePathError("cannot be resolved: too many symbolic links")
            }
            guard lstat(current, &status) == 0 else {
                let code = errno
                if expectedType == .anyType, code == ENOENT { break }
                throw InsecurePathError(
                    "cannot be resolved: lstat \(current.controlEscaped): \(String(cString: strerror(code)))")
            }
            if let violation = findViolation(at: current, status) {
                throw InsecurePathError("is not trusted: \(current.controlEscaped) \(violation)")
            }
            if let target = linkTarget(of: current) {
                components = ArraySlice(target.pathSegments + components)
                if target.isAbsolutePath { resolvedPath = "" }
                symlinkCount += 1
            } else if component != "." {
                resolvedPath = current
            }
        }
        lstat(resolvedPath.isEmpty ? "/" : resolvedPath, &status)
        let type = status.st_mode & S_IFMT
        if expectedType == .file, type != S_IFREG { throw InsecurePathError("is not a regular file") }
        if expectedType == .directory, type != S_IFDIR { throw InsecurePathError("is not a directory") }
        if type == S_IFDIR, isWritableByOthers(resolvedPath, status) {
            throw InsecurePathError(
                "is not trusted: other users can create files in \(resolvedPath.controlEscaped); use another directory"
            )
        }
    }

    /// Whether this process runs as root, setuid or setgid.
    static var isPrivileged: Bool { geteuid() == 0 || geteuid() != getuid() || getegid() != getgid() }

    /// Returns why the path component with `status` is insecure for a process of `user`, or `nil` if it is secure.
    static func findViolation(
        at path: String, _ status: stat, user: uid_t = geteuid(), isPrivileged: Bool = isPrivileged
    ) -> String? {
        if status.st_uid != 0, status.st_uid != user, isOwnerUnmapped(status.st_uid) {
            // An ancestor of the home directory is accepted, because its owner controls the user's files anyway.
            guard let home = try? UserAccount.current().homeDirectory,
                path == "/" || home.hasPrefix(path + "/")
            else {
                return
                    "has an owner that this sandbox hides; run without the user namespace that PrivateTmp= "
                    + "and similar settings create for a user unit, or copy the file to your home directory"
            }
        } else if status.st_uid != 0, status.st_uid != user || isPrivileged {
            return "belongs to user \(status.st_uid); "
                + (isPrivileged
                    ? "a privileged process requires root ownership" : "it must be owned by you or root")
        }
        let type = status.st_mode & S_IFMT
        // In a sticky directory, a user cannot replace another user's entry. The mode of a symbolic link has no effect.
        if type == S_IFLNK || (type == S_IFDIR && status.st_mode & S_ISVTX != 0) { return nil }
        return isWritableByOthers(path, status) ? "is writable by other users; run chmod go-w on it" : nil
    }

    /// Returns whether another user may have write permission. With a POSIX ACL, the group bits are the ACL mask, so
    /// they count even for the user's private group.
    private static func isWritableByOthers(_ path: String, _ status: stat) -> Bool {
        status.st_mode & S_IWOTH != 0
            || (status.st_mode & S_IWGRP != 0
                && (!isPrivateGroup(status.st_gid) || getxattr(path, "system.posix_acl_access", nil, 0) > 0))
    }

    /// Returns whether `owner` is the overflow uid in a user namespace that does not map root. There, root's files are
    /// indistinguishable from those of other unmapped users.
    private static func isOwnerUnmapped(_ owner: uid_t) -> Bool {
        let overflowUID = FileDescriptor.text(of: "/proc/sys/kernel/overflowuid").flatMap { uid_t($0) }
        guard owner == overflowUID ?? 65534,
            let ranges = FileDescriptor.text(of: "/proc/self/uid_map")?.split(separator: "\n")
        else { return false }
        return !ranges.contains { $0.split(separator: " ").dropFirst().first == "0" }
    }

    /// Returns whether `gid` is the current user's primary group, has the user's name, and lists no other member.
    private static func isPrivateGroup(_ gid: gid_t) -> Bool {
        guard let account = try? UserAccount.current(), account.gid == gid else { return false }
        var entry = group()
        var result: UnsafeMutablePointer<group>?
        return withUnsafeTemporaryAllocation(of: CChar.self, capacity: 16384) { buffer in
            guard let start = buffer.baseAddress, getgrgid_r(gid, &entry, start, buffer.count, &result) == 0,
                result != nil
            else { return false }
            let members = (0...).lazy.map { [entry] in entry.gr_mem[$0] }.prefix { $0 != nil }
                .compactMap { $0.map { String(cString: $0) } }
            return String(cString: entry.gr_name) == account.name && members.allSatisfy { $0 == account.name }
        }
    }
}
