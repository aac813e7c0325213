import Glibc
import Proviso

/// A user's entry in the password database.
package struct UserAccount {
    package let uid: uid_t
    package let name: String
    package let homeDirectory: String
    package let gid: gid_t

    /// Returns the account of the effective user.
    package static func current() throws(ProvisoError) -> UserAccount { try lookUp(uid: geteuid()) }

    /// Returns the account of `uid` from `getpwuid_r`, or throws if there is none or the lookup fails.
    package static func lookUp(uid: uid_t) throws(ProvisoError) -> UserAccount {
        var entry = passwd()
        var result: UnsafeMutablePointer<passwd>?
        var code: Int32 = 0
        let account: UserAccount? = withUnsafeTemporaryAllocation(of: CChar.self, capacity: 16384) { buffer in
            code = buffer.baseAddress.map { getpwuid_r(uid, &entry, $0, buffer.count, &result) } ?? ENOMEM
            guard code == 0, result != nil else { return nil }
            return UserAccount(
                uid: uid, name: String(cString: entry.pw_name), homeDirectory: String(cString: entry.pw_dir),
                gid: entry.pw_gid)
        }
        if let account { return account }
        let cause = code == 0 ? "it has no passwd entry" : String(cString: strerror(code))
        throw ProvisoError(.unavailable, "cannot look up user \(uid): \(cause)")
    }

    /// Returns the user name of `uid` for a message, or "user UID" if it has no account.
    package static func displayName(of uid: uid_t) -> String { (try? lookUp(uid: uid).name) ?? "user \(uid)" }

    /// Permanently switches this process to the account's groups, gid and uid. It requires root.
    package func dropPrivileges() throws(SystemError) {
        try systemCall("switch to user \(name)") {
            initgroups(name, gid) < 0 || setgid(gid) < 0 ? -1 : setuid(uid)
        }
    }
}
