import TestSupport
import Testing

@_spi(Providers) @testable import ProvisoLocal
@_spi(Providers) @testable import ProvisoSystem

/// The detection of removed disks, against a fake sysfs tree.
@Suite(.timeLimit(.minutes(5)))
struct BlockDeviceTests {
    /// Builds two disks, a LUKS volume and a logical volume on `sda1`, and arrays and btrfs on both disks.
    ///
    /// `unplug DISK` removes what the kernel removes, which leaves the links in `slaves` dangling.
    private static let setUpScript: String = """
        add_device() {
          local name=${1##*/} member
          mkdir -p devices/$1/{holders,slaves}
          echo $2 >devices/$1/dev
          echo 2048 >devices/$1/size
          ln -s ../../devices/$1 dev/block/$2
          ln -s ../../devices/$1 class/block/$name
          for member in "${@:3}"; do
            ln -s "$(realpath class/block/$member)" devices/$1/slaves/$member
            ln -s $PWD/devices/$1 class/block/$member/holders/$name
          done
        }
        set_attribute() { mkdir -p "$(dirname class/block/$1)"; echo $2 >class/block/$1; }
        add_btrfs() {
          mkdir -p fs/btrfs/$1/devices
          for member in "${@:2}"; do ln -s "$(realpath class/block/$member)" fs/btrfs/$1/devices/$member; done
        }
        unplug() { rm -r devices/$1; find dev/block class/block -xtype l -delete; }
        mkdir -p dev/block class/block fs/btrfs/features
        add_device vda 254:0
        add_device sda 8:0
        add_device sdb 8:16
        for number in 1 2 3; do
          add_device sda/sda$number 8:$number
          set_attribute sda$number/partition $number
        done
        add_device dm-0 253:0 sda1
        add_device dm-1 253:1 dm-0
        set_attribute dm-1/dm/name vault
        add_device md0 9:0 sda2 sdb
        set_attribute md0/md/level raid1
        add_device md0/md0p1 259:0
        set_attribute md0p1/partition 1
        add_device md1 9:1 sda2 sdb
        set_attribute md1/md/level raid0
        add_btrfs single dm-1
        add_btrfs mirrored sda3 sdb
        """

    /// Each mount is its device number, type and source.
    private static let mounts: [String: String] = [
        "root": "254:0 ext4 /dev/vda", "partition": "8:1 ext4 /dev/sda1", "luks": "253:0 ext4 /dev/dm-0",
        "lvm": "253:1 xfs /dev/mapper/vault", "raid1": "9:0 ext4 /dev/md0",
        "raid1-partition": "259:0 ext4 /dev/md0p1", "raid0": "9:1 ext4 /dev/md1",
        "btrfs": "0:40 btrfs /dev/mapper/vault", "btrfs-mirror": "0:41 btrfs /dev/sda3",
        "btrfs-unlisted": "0:42 btrfs /dev/root", "tmpfs": "0:43 tmpfs /dev/sda1", "flash": "31:2 jffs2 mtd2",
    ]

    private static let mountsThatNeedFirstDisk: Set<String> = ["partition", "luks", "lvm", "raid0", "btrfs"]

    @Test func nothingIsRemovedWhileAllDisksArePresent() async throws {
        try await expectRemoved([], after: "true")
    }

    @Test func unpluggedDiskRemovesStackedVolumesButNotDegradedMirrors() async throws {
        try await expectRemoved(Self.mountsThatNeedFirstDisk, after: "unplug sda")
    }

    @Test func mirrorIsRemovedWithItsLastDisk() async throws {
        try await expectRemoved(
            Self.mountsThatNeedFirstDisk.union(["raid1", "raid1-partition", "btrfs-mirror"]),
            after: "unplug sda; unplug sdb")
    }

    @Test func ejectedMediumCountsAsRemoved() async throws {
        try await expectRemoved(Self.mountsThatNeedFirstDisk, after: "set_attribute sda/size 0")
    }

    @Test func brokenArrayCountsAsRemoved() async throws {
        try await expectRemoved(
            ["raid1", "raid1-partition"], after: "set_attribute md0/md/array_state broken")
    }

    @Test(arguments: [
        "rm -r ./*", "rm -r dev class", "rm dev/block/* class/block/*", "rm -r class", "rm -r devices",
    ])
    func hiddenSysfsDirectoriesAreNoEvidenceOfRemoval(change: String) async throws {
        try await expectRemoved([], after: change)
    }

    @Test func diskIncludesItsPartitionsAndTheirHolders() async throws {
        try await withTemporaryDirectory { root in
            try await runScriptOrThrow("cd \(root)\n\(Self.setUpScript)")
            let devices = BlockDevices(sysfsRoot: root)
            #expect(devices.listDevices(builtOn: "8:1") == ["8:1", "253:0", "253:1"])
            #expect(Set(devices.listDevices(builtOn: "8:16")) == ["8:16", "9:0", "259:0", "9:1"])
        }
    }

    private func expectRemoved(
        _ expected: Set<String>, after change: String, at location: SourceLocation = #_sourceLocation
    ) async throws {
        try await withTemporaryDirectory { root in
            try await runScriptOrThrow("cd \(root)\n\(Self.setUpScript)\n\(change)")
            let removed = try Self.mounts.filter { _, description in
                let fields = description.split(separator: " ")
                let line = "2 1 \(fields[0]) / /mnt rw - \(fields[1]) \(fields[2]) rw"
                let mount = try #require(Mount(ArraySlice(line.utf8)))
                return BlockDevices(sysfsRoot: root).isStorageRemoved(for: mount)
            }
            #expect(Set(removed.keys) == expected, sourceLocation: location)
        }
    }
}
