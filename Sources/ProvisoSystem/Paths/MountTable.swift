import Glibc
import Proviso

/// One line of `/proc/self/mountinfo`.
@_spi(Providers) public struct Mount: Sendable {
    /// The file system types, other than FUSE, whose server can disconnect or hang.
    private static let networkTypes: Set<String> = [
        "nfs", "nfs4", "cifs", "smb3", "9p", "ceph", "afs", "virtiofs",
    ]

    /// The file system's device number, as `MAJOR:MINOR`.
    public let device: String
    /// The file system type, such as "ext4" or "fuse.sshfs".
    public let type: String
    /// The mount source, such as "/dev/sda1" or "nas:/export".
    public let source: String
    let id: UInt64
    let parentID: UInt64
    /// The directory within the file system that is mounted at `mountPath`.
    let root: RawPath
    let mountPath: RawPath
    /// Whether it is an autofs mount that mounts on its entries, as opposed to its own mount point.
    private let isIndirectAutomount: Bool

    /// The path of the mount point.
    public var mountPoint: String { mountPath.description }

    /// Whether systemd mounted it to make a directory inaccessible to this process, as for `InaccessiblePaths=`.
    public var isSandboxMask: Bool {
        // In a container, these mounts come from the container manager's `/host/inaccessible`.
        type == "tmpfs"
            && ["/systemd/inaccessible/", "/host/inaccessible/"].contains(where: root.description.contains)
    }

    /// Whether it is a network or FUSE file system, whose server can hang.
    public var isNetworkOrFUSE: Bool {
        type == "fuse" || type == "fuseblk" || type.hasPrefix("fuse.") || Self.networkTypes.contains(type)
    }

    /// Parses `line`, or returns `nil` if it is malformed. `getmntent_r` parses only `/proc/mounts`, which lacks
    /// `root`.
    init?(_ line: ArraySlice<UInt8>) {
        let fields = line.split(separator: UInt8(ascii: " "), omittingEmptySubsequences: false)
        let text = { (index: Int) in Self.unescape(fields[index]).description }
        guard let separator = fields.dropFirst(6).firstIndex(of: [UInt8(ascii: "-")]),
            separator + 2 < fields.count, let id = UInt64(text(0)), let parentID = UInt64(text(1))
        else { return nil }
        self.id = id
        self.parentID = parentID
        device = text(2)
        type = text(separator + 1)
        source = text(separator + 2)
        root = Self.unescape(fields[3])
        mountPath = Self.unescape(fields[4])
        isIndirectAutomount =
            type == "autofs" && separator + 3 < fields.count
            && text(separator + 3).split(separator: ",").contains("indirect")
    }

    /// Returns whether accessing `path`, which is on this mount, can wait for an automounter.
    func isAutomountTrigger(_ path: RawPath) -> Bool {
        type == "autofs" && !(isIndirectAutomount && path == mountPath)
    }

    /// Decodes the octal escapes with which the kernel writes white space and backslashes.
    private static func unescape(_ field: ArraySlice<UInt8>) -> RawPath {
        let segments = field.split(separator: UInt8(ascii: "\\"), omittingEmptySubsequences: false)
        return RawPath(
            segments.dropFirst().reduce(segments[0]) { bytes, segment in
                bytes + [segment.prefix(3).reduce(0) { $0 << 3 | $1 & 7 }] + segment.dropFirst(3)
            })
    }
}

/// A snapshot of the mounts in this process's mount namespace.
@_spi(Providers) public struct MountTable: Sendable {
    static let path: String = "/proc/self/mountinfo"
    private static let cache: Locked<(file: FileDescriptor, table: MountTable)?> = Locked(nil)

    /// The mounts, oldest first.
    public let mounts: [Mount]
    private let mountsByPath: [RawPath: Mount]

    init(_ bytes: [UInt8]) {
        mounts = bytes.split(separator: UInt8(ascii: "\n")).compactMap(Mount.init)
        mountsByPath = Dictionary(mounts.map { ($0.mountPath, $0) }) { _, later in later }
    }

    /// Returns the current table. It is cached until `POLLPRI` on `/proc/self/mountinfo` signals a change.
    public static func current() throws(SystemError) -> MountTable {
        try cache.withLock { cache throws(SystemError) in
            if let cache, cache.file.pollEvents(POLLPRI) == 0 { return cache.table }
            cache = nil
            let file = try FileDescriptor(opening: path, flags: O_RDONLY)
            let table = MountTable(try FileDescriptor.contents(of: path, limit: .max))
            cache = (file, table)
            return table
        }
    }

    /// Returns the mount whose mount point is `entry`, or `nil` if there is none.
    ///
    /// It skips a bind mount of a directory onto itself, which a sandbox uses to change mount options.
    public func mount(at entry: PathEntry) -> Mount? {
        var top = entry.isMountRoot ? mount(entry.mountID) : nil
        while let mount = top, mount.parentID != mount.id, let parent = self.mount(mount.parentID),
            parent.device == mount.device,
            mount.root.components
                == parent.root.components
                + mount.mountPath.components.dropFirst(parent.mountPath.components.count)
        {
            top = parent.mountPath == mount.mountPath ? parent : nil
        }
        return top
    }

    /// Returns the mount that contains `path` or, if resolution stops early, the last component that it reached.
    public static func findMount(containing path: String) async throws -> Mount? {
        guard let id = try await withoutBlocking({ PathResolution(path).lastMountID }) else { return nil }
        return try current().mount(id)
    }

    /// Returns the mount that contains `path`, which must be absolute and have no symbolic links.
    func mount(containing path: RawPath) -> Mount? {
        sequence(first: path, next: \.parent).lazy.compactMap { mountsByPath[$0] }.first
    }

    private func mount(_ id: UInt64) -> Mount? { mounts.first { $0.id == id } }
}
