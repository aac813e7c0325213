@_spi(Providers) import Proviso
import ProvisoNative
@_spi(Providers) import ProvisoSystem

/// Runs a native module in this process.
struct NativeModule: PluginRunner {
    private let table: ModuleTable

    /// Loads the module at `path` with `dlopen` on a blocking thread, within `Plugin.defaultTimeout`.
    static func load(_ path: String) async throws -> NativeModule {
        try await Plugin.withErrorContext(path) {
            try await OperationClock.system.withOptionalTimeout(Plugin.defaultTimeout) {
                try await withoutBlocking { NativeModule(table: try ModuleTable(path: path)) }
            }
        }
    }

    func invoke(_ call: PluginCall, timeout: Duration?, clock: OperationClock) async throws -> PluginReply {
        try await clock.withOptionalTimeout(timeout) { try await performCall(call) {} }
    }

    func watch(_ call: PluginCall) -> AsyncStream<Void> {
        .signalling { _ = try await performCall(call, onChange: $0) }
    }

    /// Calls the module on a blocking thread and awaits its reply. If the task is cancelled, it cancels the call, waits
    /// up to `ModuleTable.cancellationGracePeriod` for the module to finish, and throws `CancellationError`.
    private func performCall(_ call: PluginCall, onChange: @escaping @Sendable () -> Void) async throws
        -> PluginReply
    {
        let reply = Promise<PluginReply>()
        let cancellation = Promise<Void>()
        let id = table.registerCall(onChange: onChange, onFinish: reply.fulfill)
        defer { table.unregisterCall(id) }
        do {
            try await withoutBlocking {
                try table.beginCall(call.moduleCall, id: id)
                // Repeat the cancellation, which may have arrived before the module received the call.
                if cancellation.current != nil { table.cancelCall(id) }
            }
            return try await reply.valueUnlessCancelled
        } catch is CancellationError {
            cancellation.fulfill(())
            await Task {
                _ = try? await OperationClock.system.limit(to: ModuleTable.cancellationGracePeriod) {
                    try await withoutBlocking { table.cancelCall(id) }
                    return try await reply.valueUnlessCancelled
                }
            }.value
            throw CancellationError()
        }
    }
}
