import Glibc
import Proviso

/// The limit on open descriptors (`RLIMIT_NOFILE`) of this process.
package enum DescriptorLimit {
    private static let resource: Int32 = Int32(RLIMIT_NOFILE.rawValue)

    /// The original limit, or zeros if it was not raised. Children get it, because some programs cannot use high
    /// descriptor numbers.
    static let inherited: Locked<rlimit> = Locked(rlimit())

    /// Raises the soft limit to the hard limit if possible, and returns the resulting soft limit.
    @discardableResult
    package static func raise() -> Int {
        var limit = rlimit()
        getrlimit(resource, &limit)
        var raised = rlimit(rlim_cur: limit.rlim_max, rlim_max: limit.rlim_max)
        guard limit.rlim_cur < limit.rlim_max, setrlimit(resource, &raised) == 0 else {
            return Int(clamping: limit.rlim_cur)
        }
        inherited.withLock { $0 = limit }
        return Int(clamping: raised.rlim_cur)
    }

    /// Restores the original limit, before an `exec`.
    static func restore() { inherited.withLock { if $0.rlim_max > 0 { setrlimit(resource, &$0) } } }
}
