import CLinux
import Glibc
@_spi(Providers) import ProvisoSystem

/// The block devices that sysfs lists. A device number is a string of the form `MAJOR:MINOR`.
struct BlockDevices {
    /// Major numbers that mounts have without a block device: anonymous devices, and MTD flash.
    private static let majorsWithoutDevice: Set<Substring> = ["\(UNNAMED_MAJOR)", "\(MTD_BLOCK_MAJOR)"]

    /// The mount point of sysfs.
    var sysfsRoot: String = "/sys"

    /// Signals on each uevent of a block device.
    static func subscribeToChanges() throws -> AsyncStream<Void> {
        try NetlinkSocket.uevents(ofSubsystem: "block")
    }

    /// Returns `number`, its partitions, and the devices stacked on them, such as an encrypted volume.
    func listDevices(builtOn number: String) -> [String] {
        let directory = "\(sysfsRoot)/dev/block/\(number)"
        let partitions = listEntries(of: directory).map { "\(directory)/\($0)" }.filter(isPartition)
        let holders = listEntries(of: directory + "/holders").map { "\(directory)/holders/\($0)" }
        let numbers = (partitions + holders).compactMap { FileDescriptor.text(of: $0 + "/dev") }
        return [number] + numbers.flatMap(listDevices(builtOn:))
    }

    /// Returns whether the storage behind `mount` has been removed. The kernel keeps such a mount in the mount table.
    ///
    /// It returns `false` without evidence, as in a sandbox that hides sysfs, and while a redundant device may remain.
    func isStorageRemoved(for mount: Mount) -> Bool {
        if mount.type == "btrfs" { return isBtrfsStorageRemoved(source: mount.source) }
        // bcachefs has the number of just one of its devices.
        guard mount.type != "bcachefs", !Self.majorsWithoutDevice.contains(mount.device.prefix { $0 != ":" })
        else { return false }
        return isRemoved(mount.device, from: "dev/block")
    }

    /// btrfs mounts have anonymous device numbers, so the file system is found by the member that `source` names.
    private func isBtrfsStorageRemoved(source: String) -> Bool {
        guard let sourceName = source.split(separator: "/").last.map(String.init) else { return false }
        let memberLists = listEntries(of: sysfsRoot + "/fs/btrfs").map {
            listEntries(of: "\(sysfsRoot)/fs/btrfs/\($0)/devices")
        }
        let matchingLists = memberLists.filter { members in
            members.contains {
                $0 == sourceName
                    || FileDescriptor.text(of: "\(sysfsRoot)/class/block/\($0)/dm/name") == sourceName
            }
        }
        return !matchingLists.isEmpty && matchingLists.joined().allSatisfy { isRemoved($0) }
    }

    /// Returns whether the device `name` in the sysfs directory `index`, or the storage beneath it, has been removed.
    ///
    /// The kernel deletes a device's links in `dev/block` and `class/block` before it sends the uevent. A link in
    /// `slaves` outlives its target, so only its name is used.
    private func isRemoved(_ name: String, from index: String = "class/block") -> Bool {
        let directory = "\(sysfsRoot)/\(index)/\(name)"
        var status = stat()
        guard lstat(directory, &status) == 0 else {
            return errno == ENOENT && !listEntries(of: "\(sysfsRoot)/\(index)").isEmpty
        }
        let disk = isPartition(directory) ? directory + "/.." : directory
        // A card reader without its card has size 0.
        if FileDescriptor.text(of: disk + "/size") == "0" { return true }
        if FileDescriptor.text(of: disk + "/md/array_state") == "broken" { return true }
        let members = listEntries(of: disk + "/slaves")
        let removedCount = members.count { isRemoved($0) }
        guard removedCount > 0 else { return false }
        return removedCount == members.count
            || ["raid0", "linear"].contains(FileDescriptor.text(of: disk + "/md/level"))
    }

    private func isPartition(_ directory: String) -> Bool { access(directory + "/partition", F_OK) == 0 }

    private func listEntries(of directory: String) -> [String] { (try? Directory.list(directory)) ?? [] }
}
