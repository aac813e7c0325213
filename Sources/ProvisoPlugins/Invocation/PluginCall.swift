import Proviso
import ProvisoNative
@_spi(Providers) import ProvisoSystem

/// One invocation of an executable plugin or native module.
struct PluginCall: Sendable {
    let function: ModuleCall.Function
    let request: ConditionRequest
    var mayPrompt: Bool = false
    let subject: Subject

    /// The call in the representation of the C interface, with the options sorted by key.
    var moduleCall: ModuleCall {
        var call = ModuleCall(function)
        call.mayPrompt = mayPrompt
        call.subject = (subject.pid, subject.startTime, subject.uid)
        call.argument = request.argument
        call.options = request.options.sorted { $0.key < $1.key }.map(KeyValue.init)
        call.runName = request.runName ?? ""
        call.purpose = request.purpose ?? ""
        return call
    }
}

/// Executes plugin calls, in a subprocess or in this process. Callers prefix its error messages with "plugin PATH".
protocol PluginRunner: Sendable {
    /// Performs `call` and returns the reply. If `timeout` is `nil`, it waits until the plugin finishes or the task is
    /// cancelled.
    func invoke(_ call: PluginCall, timeout: Duration?, clock: OperationClock) async throws -> PluginReply

    /// Returns a stream that yields once the plugin has subscribed, and then on each change.
    func watch(_ call: PluginCall) async throws -> AsyncStream<Void>
}

extension Subprocess {
    /// Configures a subprocess for `call`. `describe` does not use the request's working directory, which may not
    /// exist.
    init(_ arguments: [String], for call: PluginCall) {
        self.init(arguments, for: call.request)
        if call.function == .describe { workingDirectory = nil }
        usesTerminal = call.mayPrompt && call.subject.isAtOurTerminal
        hasSideEffects = call.function == .prepare
    }
}
