import Testing

@_spi(Providers) @testable import ProvisoSystem

/// An untriggered automount point is left to the probe process, and is polled.
struct AutomountTests {
    private let rootMount: String = "1 1 8:1 / / rw - ext4 /dev/sda1 rw"
    private let directMount: String = "2 1 0:40 / /usr rw - autofs systemd-1 rw,fd=5,direct"
    private let indirectMount: String = "2 1 0:40 / /usr rw - autofs auto.usr rw,fd=5,indirect"

    @Test(arguments: ["/usr", "/usr/", "/usr/lib"])
    func resolutionStopsAtUntriggeredDirectMount(path: String) {
        let resolution = resolvePath(path, mounts: directMount)
        #expect(resolution.blockingMountID == 2)
        #expect(resolution.lacksInotifyEvents)
    }

    @Test func resolutionStopsAtIndirectMountEntryButNotItsRoot() {
        #expect(resolvePath("/usr/lib", mounts: indirectMount).blockingMountID == 2)
        #expect(resolvePath("/usr", mounts: indirectMount).blockingMountID == nil)
    }

    @Test func triggeredLocalMountIsNotPolled() {
        let usrMount = "3 2 8:2 / /usr rw - ext4 /dev/sda2 rw"
        let libMount = "3 2 8:2 / /usr/lib rw - ext4 /dev/sda2 rw"
        #expect(!resolvePath("/usr/lib", mounts: directMount, usrMount).lacksInotifyEvents)
        #expect(!resolvePath("/usr/lib/x", mounts: indirectMount, libMount).lacksInotifyEvents)
    }

    private func resolvePath(_ path: String, mounts lines: String...) -> PathResolution {
        PathResolution(path, mounts: MountTable(Array(([rootMount] + lines).joined(separator: "\n").utf8)))
    }
}
