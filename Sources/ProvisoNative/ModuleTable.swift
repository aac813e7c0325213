import CProvisoPlugin
import Glibc
import Synchronization

/// The host side of the C ABI: the `proviso_plugin` function table of a module that is loaded in this process.
///
/// It is `@unchecked Sendable` because the ABI requires the table to be constant and callable from any thread.
package struct ModuleTable: @unchecked Sendable {
    /// The callbacks and accumulated output of a call that has not finished.
    private struct PendingCall {
        let onFinish: @Sendable (PluginReply) -> Void
        let onChange: @Sendable () -> Void
        var declarations: [KeyValue] = []
        /// The number of bytes that the module has passed to `declare` and `finish`.
        var byteCount: Int = 0

        /// Copies `text` and adds its length to `byteCount`. Returns an empty string once `maxTextBytes` is exceeded.
        mutating func copyString(_ text: UnsafePointer<CChar>?) -> String {
            guard let text, byteCount <= maxTextBytes else { return "" }
            let length = strnlen(text, maxTextBytes + 1)
            byteCount += length
            return String(decoding: UnsafeRawBufferPointer(start: text, count: length), as: UTF8.self)
        }
    }

    /// The time that a cancelled call has to close its prompt and finish.
    package static let cancellationGracePeriod: Duration = .seconds(1)
    private static let maxTextBytes: Int = 64 * 1024
    /// The pending calls by ID. Modules hold an ID instead of a pointer, so a late or repeated callback is ignored.
    private static let calls: Mutex<(pending: [UInt64: PendingCall], lastID: UInt64)> = Mutex(([:], 0))

    private let table: proviso_plugin

    /// Loads the module at `path` with `dlopen`, and validates its entry point and ABI version. It is never unloaded.
    package init(path: String) throws(NativeModuleError) {
        guard let library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE) else {
            throw NativeModuleError("cannot be loaded: \(dlerror().map { String(cString: $0) } ?? "")")
        }
        typealias EntryPoint = @convention(c) () -> UnsafePointer<proviso_plugin>?
        guard let symbol = dlsym(library, "proviso_plugin_entry"),
            let table = unsafeBitCast(symbol, to: EntryPoint.self)()
        else {
            throw NativeModuleError("lacks the entry point proviso_plugin_entry, or it returned NULL")
        }
        // Read only `abi_version` first, because the layout of the rest depends on it.
        let version = UnsafeRawPointer(table).load(as: UInt32.self)
        guard (1...UInt32(PROVISO_PLUGIN_ABI_VERSION)).contains(version) else {
            throw NativeModuleError(
                "has ABI version \(version), but this Proviso supports up to \(PROVISO_PLUGIN_ABI_VERSION); rebuild it, or upgrade Proviso"
            )
        }
        self.table = table.pointee
    }

    /// Registers a call and returns its ID. The closures may run on any thread until the call finishes or is
    /// unregistered.
    package func registerCall(
        onChange: @escaping @Sendable () -> Void, onFinish: @escaping @Sendable (PluginReply) -> Void
    ) -> UInt64 {
        let isABIVersion1 = table.abi_version == 1
        return Self.calls.withLock { calls in
            calls.lastID += 1
            calls.pending[calls.lastID] = PendingCall(
                onFinish: { onFinish(isABIVersion1 ? $0.mappingToUnknown(PROVISO_MOOT, PROVISO_LATER) : $0) },
                onChange: onChange)
            return calls.lastID
        }
    }

    package func unregisterCall(_ id: UInt64) {
        _ = Self.calls.withLock { $0.pending.removeValue(forKey: id) }
    }

    /// Calls the module's `cancel` function, if it has one. This may block.
    package func cancelCall(_ id: UInt64) { table.cancel?(id) }

    /// Passes `call` to the module under the registered `id`. This may block. Throws if the function is `NULL`.
    package func beginCall(_ call: ModuleCall, id: UInt64) throws(NativeModuleError) {
        let function =
            switch call.function {
            case .describe: table.describe
            case .evaluate: table.evaluate
            case .prepare: table.prepare
            case .watch: table.watch
            }
        guard let function else { throw NativeModuleError("has no \(call.function.rawValue) function") }
        var copies: [UnsafeMutablePointer<CChar>?] = []
        defer { for copy in copies { free(copy) } }
        let copy = { (text: String) in
            copies.append(strdup(text))
            return UnsafePointer(copies[copies.count - 1])
        }
        let options = call.options.map { proviso_option(key: copy($0.key), value: copy($0.value)) }
        options.withUnsafeBufferPointer { options in
            var raw = proviso_call(
                id: id, argument: copy(call.argument), options: options.baseAddress,
                option_count: options.count, may_prompt: call.mayPrompt, subject_pid: call.subject.pid,
                subject_start_time: call.subject.startTime, subject_uid: call.subject.uid,
                finish: { id, status, text in ModuleTable.handleFinish(id, status, text) },
                changed: { id in ModuleTable.calls.withLock { $0.pending[id] }?.onChange() },
                run_name: copy(call.runName), purpose: copy(call.purpose),
                declare: { id, key, value in ModuleTable.handleDeclare(id, key, value) })
            function(&raw)
        }
    }

    private static func handleDeclare(
        _ id: UInt64, _ key: UnsafePointer<CChar>?, _ value: UnsafePointer<CChar>?
    ) {
        calls.withLock { calls in
            guard var call = calls.pending.removeValue(forKey: id) else { return }
            // Count the two NUL terminators, so that empty declarations also reach the limit.
            call.byteCount += 2
            let declaration = KeyValue(call.copyString(key), call.copyString(value))
            if call.byteCount <= maxTextBytes { call.declarations.append(declaration) }
            calls.pending[id] = call
        }
    }

    private static func handleFinish(_ id: UInt64, _ status: Int32, _ text: UnsafePointer<CChar>?) {
        guard var call = calls.withLock({ $0.pending.removeValue(forKey: id) }) else { return }
        let text = call.copyString(text)
        guard call.byteCount <= maxTextBytes else {
            return call.onFinish(
                PluginReply(status: Int32(PROVISO_UNKNOWN), text: "returned more than 64 KiB"))
        }
        var reply = PluginReply(status: status, text: text.isEmpty ? nil : text)
        reply.declarations = call.declarations
        call.onFinish(reply)
    }
}
