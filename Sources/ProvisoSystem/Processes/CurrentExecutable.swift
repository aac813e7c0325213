import Proviso

/// The executable file of this process.
package enum CurrentExecutable {
    private static let cachedPath: String? = linkTarget(of: "/proc/self/exe")

    /// Returns the target of `/proc/self/exe`. It is cached on first use, because the link dangles after an upgrade.
    package static func path() throws -> String {
        guard let cachedPath else { throw ProvisoError(.unavailable, "cannot read the link /proc/self/exe") }
        return cachedPath
    }
}
