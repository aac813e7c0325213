import CProviso
import Glibc
@_spi(Providers) import Proviso

/// Watches one path with inotify, through a watch on each directory that its resolution traverses.
final class InotifyPathWatcher: Sendable {
    private static let selfEvents: Int32 = IN_DELETE_SELF | IN_MOVE_SELF
    private static let removalEvents: Int32 = IN_DELETE | IN_MOVED_TO
    private static let entryEvents: Int32 = removalEvents | IN_CREATE | IN_MOVED_FROM
    /// Idle inotify instances for reuse. Closing one blocks for several milliseconds, which would delay the start of
    /// the workload.
    private static let descriptorPool: Locked<[FileDescriptor]> = Locked([])

    let inotify: FileDescriptor
    private let path: String
    /// The event mask for a directory that contains the last component or a symbolic link.
    private let targetEvents: Int32
    /// The relevant entry names, by watch descriptor.
    private let namesByWatch: Locked<[Int32: Set<RawPath>]> = Locked([:])

    /// Creates a watcher that has no watches until ``updateWatches()``. `includesWrites` adds `IN_CLOSE_WRITE`.
    init(_ path: String, includesWrites: Bool = false) throws(SystemError) {
        self.path = path
        targetEvents = Self.entryEvents | (includesWrites ? IN_CLOSE_WRITE : 0)
        inotify =
            if let pooled = Self.descriptorPool.withLock({ $0.popLast() }) { pooled } else {
                try FileDescriptor("initialize inotify") { inotify_init1(Int32(IN_CLOEXEC | IN_NONBLOCK)) }
            }
    }

    /// Pools a duplicate of the descriptor, because the original may still be registered with the event loop.
    deinit {
        for watch in namesByWatch.current.keys { inotify_rm_watch(inotify.rawValue, watch) }
        let copy = try? FileDescriptor("duplicate a descriptor") {
            fcntl(inotify.rawValue, F_DUPFD_CLOEXEC, 3)
        }
        Self.descriptorPool.withLock { if let copy, $0.count < 4 { $0.append(copy) } }
    }

    /// Resolves the path again and replaces the watches. It may block.
    ///
    /// - Returns: `false` if the path is on a file system without inotify events.
    @Sendable func updateWatches() throws(SystemError) -> Bool {
        var resolution = PathResolution(path)
        while !resolution.lacksInotifyEvents {
            let watchError = addWatches(for: resolution.steps)
            // The path may have changed before the watches were added.
            let latest = PathResolution(path)
            if latest == resolution, let watchError { throw watchError }
            if latest == resolution { return true }
            resolution = latest
        }
        return false
    }

    /// Reads all queued events, and returns whether any concerns the path or the queue has overflowed.
    func takeRelevantEvents() throws(SystemError) -> Bool {
        var isRelevant = false
        while var remaining = try inotify.readAvailable()?[...] {
            while remaining.count >= MemoryLayout<inotify_event>.size {
                let event = remaining.withUnsafeBytes { $0.loadUnaligned(as: inotify_event.self) }
                remaining = remaining.dropFirst(MemoryLayout<inotify_event>.size)
                let name = RawPath(remaining.prefix(Int(event.len)).prefix { $0 != 0 })
                remaining = remaining.dropFirst(Int(event.len))
                let entryNames = namesByWatch.withLock { $0[event.wd] }
                isRelevant =
                    isRelevant || event.mask & UInt32(IN_Q_OVERFLOW) != 0
                    || entryNames.map { event.len == 0 || !$0.isDisjoint(with: [name, RawPath("*")]) } == true
            }
        }
        return isRelevant
    }

    /// Watches the directory of each step, removes all other watches, and returns the error of a required watch.
    ///
    /// Entry events are requested only at the last component and at symbolic links, so a busy ancestor directory causes
    /// no wakeups. The last directory's removal is watched from its parent, because a directory that is still open gets
    /// no `IN_DELETE_SELF`.
    private func addWatches(for steps: [PathResolution.Step]) -> SystemError? {
        namesByWatch.withLock { names in
            var newNames: [Int32: Set<RawPath>] = [:]
            var watchError: SystemError?
            for (index, step) in steps.enumerated() {
                let isRequired = step.isLink || index == steps.count - 1
                let events = isRequired ? targetEvents : index == steps.count - 2 ? Self.removalEvents : 0
                let mask = UInt32(IN_MASK_ADD | Self.selfEvents | events)
                let watch = inotify_add_watch(inotify.rawValue, step.directory.cString, mask)
                if watch >= 0 {
                    newNames[watch, default: []].insert(step.name)
                } else if isRequired {
                    let code = errno
                    watchError = SystemError("watch \(step.directory.description.controlEscaped)", code: code)
                }
            }
            for watch in names.keys where newNames[watch] == nil { inotify_rm_watch(inotify.rawValue, watch) }
            names = newNames
            return watchError
        }
    }
}
