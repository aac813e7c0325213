import CProvisoPlugin
@_spi(Providers) import Proviso
import ProvisoNative

/// A pointer to the `proviso_plugin` function table, which a native module's entry point returns.
public typealias PluginTable = UnsafeRawPointer

/// Exports `provider` through the C ABI and returns the function table. Call it from the module's entry point:
///
/// ```swift
/// @_cdecl("proviso_plugin_entry")
/// public func entry() -> PluginTable { exportPlugin(MyProvider()) }
/// ```
public func exportPlugin(_ provider: some ConditionProvider) -> PluginTable {
    Export.provider.withLock { $0 = provider }
    return UnsafeRawPointer(Export.table)
}

/// The module side of the C ABI.
private enum Export {
    static let provider: Locked<(any ConditionProvider)?> = Locked(nil)
    /// The task of each pending call, by call ID. Each task registers itself, because a provider may block before
    /// `Task.immediateDetached` returns a handle. `UnsafeCurrentTask` is safe here because a task unregisters before it
    /// finishes and is accessed only under the lock.
    private static let tasks: Locked<[UInt64: UnsafeCurrentTask]> = Locked([:])

    /// The function table. It is `nonisolated(unsafe)` because it is immutable after initialization and never freed.
    nonisolated(unsafe) static let table: UnsafeMutablePointer<proviso_plugin> = {
        let table = UnsafeMutablePointer<proviso_plugin>.allocate(capacity: 1)
        table.initialize(
            to: proviso_plugin(
                abi_version: UInt32(PROVISO_PLUGIN_ABI_VERSION),
                describe: { Export.beginCall($0, ExportedCall.describe) },
                evaluate: { Export.beginCall($0, ExportedCall.evaluate) },
                prepare: { Export.beginCall($0, ExportedCall.prepare) },
                watch: { Export.beginCall($0, ExportedCall.watch) },
                cancel: { id in Export.tasks.withLock { $0[id]?.cancel() } }))
        return table
    }()

    /// Copies `raw`, runs `method` in a new task, and reports the reply through the `declare` and `finish` callbacks.
    private static func beginCall(
        _ raw: UnsafePointer<proviso_call>?,
        _ method: @escaping @Sendable (ExportedCall) -> @Sendable () async throws -> PluginReply
    ) {
        guard let raw = raw?.pointee, let provider = provider.current else { return }
        let id = raw.id
        let finish = raw.finish
        let changed = raw.changed
        let declare = raw.declare
        var request = ConditionRequest(provider.description.name)
        request.argument = String(cString: raw.argument)
        let nonEmptyString = { (string: UnsafePointer<CChar>) in
            string.pointee == 0 ? nil : String(cString: string)
        }
        request.runName = nonEmptyString(raw.run_name)
        request.purpose = nonEmptyString(raw.purpose)
        for option in UnsafeBufferPointer(start: raw.options, count: raw.option_count) {
            request.options[String(cString: option.key)] = String(cString: option.value)
        }
        let subject = Subject(pid: raw.subject_pid, startTime: raw.subject_start_time, uid: raw.subject_uid)
        let context = ConditionContext(mayPrompt: raw.may_prompt, subject: subject)
        let call = ExportedCall(provider: provider, request: request, context: context) { changed?(id) }
        // The task starts on this thread, so a call that never suspends avoids the cost of creating one.
        Task.immediateDetached {
            withUnsafeCurrentTask { task in tasks.withLock { $0[id] = task } }
            let reply: PluginReply
            do { reply = try await method(call)() } catch { reply = PluginReply(Verdict(error)) }
            tasks.withLock { $0[id] = nil }
            for declaration in reply.declarations { declare?(id, declaration.key, declaration.value) }
            finish?(id, reply.status, reply.text ?? "")
        }
    }
}
