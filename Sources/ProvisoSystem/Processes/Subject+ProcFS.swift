import Proviso

/// The cgroup, unit, working directory and ancestors of a process, from `/proc`.
extension Subject {
    /// The process's control group, such as `/system.slice/cron.service`.
    @_spi(Providers) public var controlGroup: String? {
        FileDescriptor.text(of: "/proc/\(pid)/cgroup")?.split(separator: "\n").first { $0.hasPrefix("0::") }
            .map { String($0.dropFirst(3)) }
    }

    /// The systemd service or scope that the process belongs to.
    @_spi(Providers) public var unit: String? {
        controlGroup?.split(separator: "/").last { $0.hasSuffix(".service") || $0.hasSuffix(".scope") }
            .map(String.init)
    }

    /// The process's working directory.
    @_spi(Providers) public var workingDirectory: String? { linkTarget(of: "/proc/\(pid)/cwd") }

    /// Whether this is the init process or a user's systemd, which starts many unrelated programs.
    @_spi(Providers) public var isServiceManager: Bool { pid == 1 || programName == "systemd" }

    /// The parent process, or `nil` if it is a service manager or has a different real uid.
    @_spi(Providers) public var sameUserParent: Subject? {
        guard let parent, !parent.isServiceManager else { return nil }
        let owner = FileDescriptor.text(of: "/proc/\(parent.pid)/status")?.split(separator: "\n")
            .first { $0.hasPrefix("Uid:") }?.split(separator: "\t").dropFirst().first
        return owner.flatMap { UInt32($0) } == uid ? parent : nil
    }

    /// The parent process if it has the same user, session and cgroup, as a shell or script does and a launcher does
    /// not.
    @_spi(Providers) public var callingShell: Subject? {
        sameUserParent.flatMap {
            $0.status?.session == status?.session && $0.controlGroup == controlGroup ? $0 : nil
        }
    }

    /// The process and its ancestors, nearest first.
    @_spi(Providers) public var ancestry: [Subject] {
        Array(sequence(first: self, next: \.parent).prefix(256))
    }

    private var fullName: String? { status.flatMap { RunningProcess(status: $0).names.first } }

    /// Returns the process's name and working directory for display, such as "backup.service in ~/Documents".
    ///
    /// - Parameters:
    ///   - namingParent: Whether to use the parent's name, because the process only acts on its behalf.
    ///   - directory: The directory to show instead of the process's working directory.
    @_spi(Providers) public func origin(namingParent: Bool = false, directory: String? = nil) -> String {
        let service =
            parent?.isServiceManager != false ? unit.flatMap { $0.hasSuffix(".service") ? $0 : nil } : nil
        let name = service ?? (namingParent ? parent?.fullName : nil) ?? fullName ?? "a program"
        guard var path = directory ?? workingDirectory else { return name }
        if let home = try? Directory.home(), home != "/", (path + "/").hasPrefix(home + "/") {
            path = "~" + path.dropFirst(home.count)
        }
        return "\(name) in \(path)"
    }
}
