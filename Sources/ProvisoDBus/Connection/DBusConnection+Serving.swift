@_spi(Providers) import Proviso

extension DBusConnection {
    /// Acquires the well-known bus name `name` with `RequestName`, or throws if another connection owns it.
    public func own(_ name: String) async throws {
        let doNotQueue: UInt32 = 4
        let primaryOwner: UInt32 = 1
        let alreadyOwner: UInt32 = 4
        let reply = try await call(.toBus("RequestName", .string(name), .uint32(doNotQueue)))
        let replyCode: UInt32 = try reply.decode(at: 0)
        guard replyCode == primaryOwner || replyCode == alreadyOwner else {
            throw DBusError(.failed, "another program already owns the bus name \(name)")
        }
    }

    /// Exports an object at `path` and returns its incoming method calls. Reply to each with ``answer(_:with:)``.
    ///
    /// The object is exported until the stream is released. The stream finishes if the connection is lost. If
    /// `signatures` is not `nil`, a call with any other signature gets an `InvalidArgs` error before its arguments are
    /// decoded.
    ///
    /// - Throws: ``DBusError`` if the connection is closed or `path` is already exported.
    public func calls(to path: String, signatures: Set<String>? = nil) throws -> AsyncStream<DBusMessage> {
        let (stream, continuation) = AsyncStream<DBusMessage>.makeStream()
        try updateState { state in
            guard state.transport != nil else { throw disconnectedError }
            guard state.objects[path] == nil else {
                throw DBusError(.failed, "an object is already exported at \(path.quoted)")
            }
            state.objects[path] = ExportedObject(calls: continuation, signatures: signatures)
        }
        continuation.onTermination = { [weak self] _ in
            _ = self?.updateState { $0.objects.removeValue(forKey: path) }
        }
        return stream
    }

    /// Replies to `call`, unless it has the `NO_REPLY_EXPECTED` flag. If `result` cannot be sent, the reply is the
    /// error that prevented it.
    public func answer(_ call: DBusMessage, with result: Result<[DBusValue], DBusError>) {
        guard call.expectsReply else { return }
        do { try send(call.makeReply(with: result)) } catch {
            try? send(call.makeReply(with: .failure(error)))
        }
    }

    /// Replies to a call whose path is not exported. `Introspect` on an ancestor of one of `paths` returns the child
    /// nodes, so that tools such as `busctl tree` can find the objects. Any other call gets `UnknownMethod`.
    func answerUnknownPath(_ call: DBusMessage, exportedPaths paths: [String]) {
        let parent = (call.path ?? "").split(separator: "/")
        let descendants = paths.map { $0.split(separator: "/") }.filter { $0.starts(with: parent) }
        let children = Set(descendants.compactMap { $0.dropFirst(parent.count).first })
        guard call.member == "Introspect", !children.isEmpty else {
            let error = DBusError(.unknownMethod, "there is no object at \(call.path ?? "")")
            return answer(call, with: .failure(error))
        }
        let nodes = children.sorted().map { "<node name=\"\($0)\"/>" }.joined()
        answer(call, with: .success([.string("<node>\(nodes)</node>")]))
    }
}
