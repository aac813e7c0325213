import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// Holds when a file system is mounted on a directory, or when a device or a share is mounted anywhere.
///
/// Evaluation triggers an automount point. A mount whose server is disconnected or whose device is removed is unmet.
public struct MountedCondition: OperationCondition, Hashable {
    private static let disconnected: Verdict = .unmet("the server of its file system is disconnected")
    private static let deviceRemoved: Verdict = .unmet("the device of its file system has been removed")

    private let target: String
    /// The target as a path, resolved against the working directory.
    private let path: String

    /// Requires `target` to be mounted: a mount point, a device, or a share such as `nas:/export`.
    public init(_ target: String) { self.init(target, in: nil) }

    /// Requires `target` to be mounted. A relative path is resolved against `directory`.
    init(_ target: String, in directory: String?) {
        self.target = target
        path = target.resolved(in: directory)
    }

    /// "mounted:" and the target.
    public var name: String { "mounted:\(target)" }

    /// Looks the target up in the mount table.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let lookupResult: PathEntry.LookupResult
        do {
            lookupResult = try await PathEntry.find(path, triggeringAutomount: true, context)
        } catch let error as SystemError where error.code == EIO {
            // XFS fails every statx once its device has been removed.
            guard let mount = try await MountTable.findMount(containing: path),
                BlockDevices().isStorageRemoved(for: mount)
            else { throw error }
            return Self.deviceRemoved
        }
        let table = try MountTable.current()
        switch lookupResult {
        case .disconnected:
            return Self.disconnected
        case .notFound:
            let mount = table.mounts.first { $0.type != "autofs" && target.contains("/") && isSource(of: $0) }
            guard let mount else { return .unmet("it does not exist") }
            return try await evaluateMount(mount, context)
        case .found(let entry):
            if let device = entry.blockDevice { return try await evaluateDevice(device, table, context) }
            guard let mount = table.mount(at: entry) else { return .unmet("nothing is mounted there") }
            guard mount.type != "autofs" else { return .unmet("its automounter did not mount anything") }
            if BlockDevices().isStorageRemoved(for: mount) { return Self.deviceRemoved }
            return mount.isSandboxMask
                ? .unknown("the unit's sandbox hides it; see ProtectHome= and InaccessiblePaths=")
                : .satisfied("it is a mount point")
        }
    }

    /// Signals on each change of the mount table and each block device uevent. Network and FUSE mounts are also polled,
    /// because the kernel emits no event when their server disconnects.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        // A sandbox may forbid netlink sockets.
        let deviceChanges =
            try (try? BlockDevices.subscribeToChanges())
            ?? FileEvents.mountChanges(pollingEvery: pollInterval, clock: context.clock)
        return .merging([try await subscribeToMountChanges(clock: context.clock), deviceChanges])
    }

    private func subscribeToMountChanges(clock: OperationClock) async throws -> AsyncStream<Void> {
        guard !isShare else { return try FileEvents.mountChanges(pollingEvery: pollInterval, clock: clock) }
        do {
            return try await FileEvents.changes(of: path, pollingEvery: pollInterval, clock: clock)
        } catch is SystemError {
            return try FileEvents.mountChanges(pollingEvery: pollInterval, clock: clock)
        }
    }

    /// Whether `target` has the form `//host/share` or `host:path`.
    private var isShare: Bool { target.hasPrefix("//") || (!target.hasPrefix("/") && target.contains(":")) }

    /// Returns the verdict for a `mount` that was matched by its source rather than by its mount point.
    private func evaluateMount(_ mount: Mount, _ context: ConditionContext) async throws -> Verdict {
        if BlockDevices().isStorageRemoved(for: mount) { return Self.deviceRemoved }
        if mount.isNetworkOrFUSE, case .disconnected = try await PathEntry.find(mount.mountPoint, context) {
            return Self.disconnected
        }
        return .satisfied("it is mounted at \(mount.mountPoint)")
    }

    private func isSource(of mount: Mount) -> Bool { mount.source + "/" == target || mount.source == target }

    /// Returns whether the block device `device` (`MAJOR:MINOR`), a partition of it or a volume on it is mounted.
    private func evaluateDevice(_ device: String, _ table: MountTable, _ context: ConditionContext)
        async throws -> Verdict
    {
        let devices = BlockDevices().listDevices(builtOn: device)
        for mount in table.mounts {
            var number: String? = mount.device
            // btrfs and FUSE mounts have anonymous device numbers (major 0), so the source path identifies the device.
            if mount.device.hasPrefix("0:"), mount.source.hasPrefix("/dev/"),
                case .found(let source) = try? await PathEntry.lookUp(mount.source)
            {
                number = source.blockDevice
            }
            if number.map(devices.contains) == true, mount.type != "autofs" {
                return try await evaluateMount(mount, context)
            }
        }
        return .unmet("the device is not mounted")
    }
}
