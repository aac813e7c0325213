import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// The on-disk queue of notifications that are displayed, or are pending until a desktop session exists.
///
/// Each is an immutable file named `KEY.SERIAL`. A replacement is a new file, so that removing a displayed notification
/// cannot remove its replacement.
package struct NotificationSpool: Sendable {
    /// One file of the spool.
    package struct Entry: Hashable, Sendable {
        /// The deduplication key. Only the latest entry for a key is displayed.
        package let key: String
        fileprivate let serial: Int
        fileprivate let path: String
    }

    private static let sizeLimit: Int = 64 * 1024

    /// A systemd path unit watches this directory, and starts the listener while it is not empty.
    package let directory: String

    /// Opens the spool in the state directory of `directories`.
    package init(in directories: StandardDirectories) throws {
        directory = try directories.state() + "/notices"
    }

    /// Adds `notification`, and removes the earlier ones with `key`, which must not contain a dot or a slash.
    @discardableResult
    package func store(_ notification: RunNotification, key: String) throws -> Entry {
        let previous = try allEntries().filter { $0.key == key }
        let serial = max(Int(Date().timeIntervalSince1970 * 1e6), (previous.last?.serial ?? 0) &+ 1)
        let entry = Entry(key: key, serial: serial, path: "\(directory)/\(key).\(serial)")
        // It is written outside the directory, so that the listener never sees a partial file.
        let temporaryPath = "\(directory).\(getpid()).\(serial)"
        defer { unlink(temporaryPath) }
        try Directory.create(directory)
        try FileDescriptor.writeAtomically(
            JSONEncoder().encode(notification), to: temporaryPath, isDurable: true)
        try systemCall("write \(entry.path.controlEscaped)") { rename(temporaryPath, entry.path) }
        for replaced in previous { remove(replaced) }
        return entry
    }

    /// Returns the latest entry of each key, oldest first, and removes the entries that those replace.
    package func latestEntries() throws -> [Entry] {
        let entries = try allEntries()
        let latest = Set(Dictionary(entries.map { ($0.key, $0) }) { _, later in later }.values)
        for entry in entries where !latest.contains(entry) { remove(entry) }
        return entries.filter(latest.contains)
    }

    /// Reads the notification of `entry`, or throws if its file is missing or corrupt.
    package func read(_ entry: Entry) throws -> RunNotification {
        try JSONDecoder.read(from: FileDescriptor.contents(of: entry.path, limit: Self.sizeLimit))
    }

    package func remove(_ entry: Entry) { _ = Glibc.remove(entry.path) }

    /// Removes every entry with `key`, which makes the listener close its notification.
    package func removeAll(key: String) {
        for entry in (try? allEntries()) ?? [] where entry.key == key { remove(entry) }
    }

    /// Returns all entries, oldest first. A file without a serial number, as version 0.2.0 writes, has serial 0.
    private func allEntries() throws -> [Entry] {
        try Directory.list(directory).map { name in
            let key = name.prefix { $0 != "." }
            let serial = Int(name.dropFirst(key.count + 1)) ?? 0
            return Entry(key: String(key), serial: serial, path: "\(directory)/\(name)")
        }.sorted { ($0.serial, $0.path) < ($1.serial, $1.path) }
    }
}
