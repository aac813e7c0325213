import Glibc

/// The directories of a user's lock files. They do not depend on the environment or the login session, so cron, SSH and
/// desktop processes use the same locks.
///
/// Neither directory is always available: the home directory can be missing, read-only or hidden by a sandbox, and
/// logind removes the user's files in `/dev/shm` at the last logout. So a lock is acquired in each usable directory.
struct LockDirectories: Hashable, Sendable {
    /// The primary directory, which also contains the wait queues and the release FIFOs.
    let shared: String
    private let home: String?
    /// Whether other users can write to the parent of `shared`, so that its owner and mode must be checked.
    private let hasPublicParent: Bool

    /// Uses the default directories of the effective user.
    init() {
        shared = "/dev/shm/proviso-\(geteuid())"
        hasPublicParent = true
        // The machine ID separates the locks of machines that share a home directory.
        let machineID = FileDescriptor.text(of: "/etc/machine-id")?.prefix(12).filter(\.isHexDigit) ?? ""
        home = (try? UserAccount.current().homeDirectory).flatMap {
            Directory.owner(of: $0) == geteuid()
                ? "\($0)/.local/state/proviso/locks/machine-\(machineID)" : nil
        }
    }

    init(only directory: String) {
        shared = directory
        home = nil
        hasPublicParent = false
    }

    /// Opens or creates the lock file for `name` in each usable directory. Throws if no directory is usable.
    func openLockFiles(for name: ResourceName) throws -> (shared: LockFile?, all: [LockFile]) {
        var firstError: (any Error)?
        let open = { (directory: String, checksOwner: Bool) throws -> LockFile? in
            do {
                if checksOwner { try Self.createPrivateDirectory(directory) }
                return try Self.openLockFile(at: "\(directory)/\(name.fileName).lock", in: directory)
            } catch let error as SystemError
                where [EACCES, EPERM, EROFS, ENOENT, ENOTDIR, ENOSPC, EDQUOT, ENOLCK].contains(error.code)
            {
                firstError = firstError ?? error
                return nil
            }
        }
        let sharedFile = try open(shared, hasPublicParent)
        let homeFile = try home.flatMap { try open($0, false) }
        if sharedFile == nil, homeFile == nil, let firstError { throw firstError }
        return (sharedFile, [sharedFile, homeFile].compactMap(\.self))
    }

    private static func openLockFile(at path: String, in directory: String) throws(SystemError) -> LockFile {
        do { return try LockFile(path: path) } catch {
            guard error.code == ENOENT else { throw error }
            try Directory.create(directory)
            return try LockFile(path: path)
        }
    }

    /// Creates `directory` with mode 0700. Another user may have created it first, so this throws unless it is a
    /// directory that the effective user owns and that no other user can write to.
    private static func createPrivateDirectory(_ directory: String) throws(SystemError) {
        var status = stat()
        try systemCall("create \(directory)") {
            mkdir(directory, 0o700) == 0 || errno == EEXIST ? lstat(directory, &status) : -1
        }
        guard status.st_uid == geteuid(), status.st_mode & (S_IFMT | S_IWGRP | S_IWOTH) == S_IFDIR else {
            throw SystemError("use \(directory), which is not private", code: EACCES)
        }
    }
}
