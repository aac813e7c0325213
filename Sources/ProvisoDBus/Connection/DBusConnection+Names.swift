@_spi(Providers) import Proviso

/// Queries about bus names and their owners.
extension DBusConnection {
    /// Returns the currently owned bus names that start with `prefix`, sorted (`ListNames`).
    public func names(startingWith prefix: String) async throws -> [String] {
        let names: [String] = try await call(.toBus("ListNames")).decode(at: 0)
        return names.filter { $0.hasPrefix(prefix) }.sorted()
    }

    /// Returns a stream that yields on each `NameOwnerChanged` signal for a name that starts with `prefix`.
    public func changes(ofNamesStartingWith prefix: String) async throws -> AsyncStream<Void> {
        let bus = DBusMessage.busName
        let events = try await events(from: bus, interface: bus, member: "NameOwnerChanged")
        return .signalling { signal in
            for await case .signal(let change) in events {
                if try change.arguments.decode(at: 0, as: String.self).hasPrefix(prefix) { signal() }
            }
        }
    }

    /// Returns the unique name that owns `name` (`GetNameOwner`), or `nil` if it has no owner.
    public func owner(of name: String) async throws -> String? {
        do {
            return try await call(.toBus("GetNameOwner", .string(name))).decode(at: 0, as: String.self)
        } catch let error as DBusError where error.name == .nameHasNoOwner {
            return nil
        }
    }

    /// Waits until the client with the unique name `peer` disconnects from the bus, or this connection is lost.
    public func waitForDeparture(of peer: String) async throws {
        let events = try await events(from: peer)
        guard updateState({ $0.signals.owner(of: peer) }) != nil else { return }
        for await case .ownerChanged(nil) in events { return }
        try Task.checkCancellation()
    }

    /// Returns the process that owns `name`, from the PID and UID in `GetConnectionCredentials`.
    ///
    /// - Throws: ``DBusError`` named `nameHasNoOwner` if `name` has no owner or the process has exited.
    public func subject(of name: String) async throws -> Subject {
        let reply = try await call(.toBus("GetConnectionCredentials", .string(name)))
        let credentials: [String: DBusValue] = try reply.decode(at: 0)
        let pid = Int32(truncatingIfNeeded: try credentials.decode("ProcessID", as: UInt32.self))
        guard let subject = Subject(pid: pid, uid: try credentials.decode("UnixUserID")) else {
            throw DBusError(.nameHasNoOwner, "the process that owned \(name) has exited")
        }
        return subject
    }
}
