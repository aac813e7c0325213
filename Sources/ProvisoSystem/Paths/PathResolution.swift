import Glibc

/// Resolves a path one component at a time, following symbolic links, until a component does not exist.
///
/// It stops before a network or FUSE mount or an untriggered automount point, where a lookup could block indefinitely.
struct PathResolution: Equatable, Sendable {
    /// The lookup of one name in one directory.
    struct Step: Equatable, Sendable {
        let directory: RawPath
        let name: RawPath
        var isLink: Bool = false
    }

    private static let maxSymlinkCount: Int = 40

    private(set) var steps: [Step] = []
    /// The ID of the mount at which resolution stopped because a lookup in it could block.
    private(set) var blockingMountID: UInt64?
    /// The ID of the mount that contains the last component reached.
    private(set) var lastMountID: UInt64?
    /// Whether resolution ended on a file system whose changes generate no inotify events.
    private(set) var lacksInotifyEvents: Bool = false

    init(_ text: String, mounts: MountTable? = try? MountTable.current()) {
        let path = RawPath(text)
        // A relative path is resolved from ".", because this process may lack search permission on its ancestors.
        var directory = path.isAbsolute ? RawPath.root : RawPath(".")
        var absolutePath = path.isAbsolute ? .root : RawPath.workingDirectory ?? .root
        var components = path.components[...]
        while let name = components.popFirst(), steps.count(where: \.isLink) < Self.maxSymlinkCount {
            let entry = directory.appending(name)
            let nextPath =
                name == RawPath("..")
                ? absolutePath.parent ?? .root
                : name == RawPath(".") ? absolutePath : absolutePath.appending(name)
            let parentMount = mounts?.mount(containing: absolutePath)
            let entryMount = mounts?.mount(containing: nextPath)
            lastMountID = entryMount?.id
            blockingMountID =
                [entryMount, parentMount].compactMap(\.self).first(where: \.isNetworkOrFUSE)?.id
            if entryMount?.isAutomountTrigger(nextPath) == true { blockingMountID = entryMount?.id }
            lacksInotifyEvents =
                blockingMountID != nil || ["proc", "sysfs", "cgroup2"].contains(parentMount?.type)
            guard blockingMountID == nil else { return }
            var status = stat()
            let exists = lstat(entry.cString, &status) == 0
            let target = exists && status.st_mode & S_IFMT == S_IFLNK ? entry.linkTarget : nil
            steps.append(Step(directory: directory, name: name, isLink: target != nil))
            if let target {
                components = (target.components + components)[...]
                if target.isAbsolute {
                    directory = .root
                    absolutePath = .root
                }
            } else if exists, status.st_mode & S_IFMT == S_IFDIR {
                directory = entry
                absolutePath = nextPath
            } else {
                return
            }
        }
    }
}
