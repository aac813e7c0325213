import CProvisoPlugin
@_spi(Providers) import Proviso
import ProvisoNative

/// Implements the functions of `proviso_plugin` for one call, by delegating to a `ConditionProvider`.
struct ExportedCall: Sendable {
    let provider: any ConditionProvider
    let request: ConditionRequest
    let context: ConditionContext
    let onChange: @Sendable () -> Void

    /// Returns the manifest as declarations, derived from the provider's description and the condition for `request`.
    func describe() async throws -> PluginReply {
        // An invalid request is reported by `evaluate`, not here.
        let condition = try? await makeCondition()
        var reply = PluginReply(status: 0, text: nil)
        reply.declarations = provider.description.declarations + [KeyValue("watch", "true")]
        guard let condition else { return reply }
        reply.declarations += [
            KeyValue("prompts", String(condition.promptTimeout != nil)),
            KeyValue("prepare", String(condition.preparation(context) != nil)),
            KeyValue("interval", condition.pollInterval.text),
        ]
        reply.declarations += condition.exclusions.map { KeyValue("exclusions", $0.description) }
        return reply
    }

    func evaluate() async throws -> PluginReply {
        PluginReply(try await makeCondition().evaluate(context), mayPrompt: context.mayPrompt)
    }

    func prepare() async throws -> PluginReply {
        if let preparation = try await makeCondition().preparation(context) { try await run(preparation) }
        return PluginReply(.satisfied)
    }

    /// Calls `onChange` after subscribing and on each change. If the condition has no change stream, it returns
    /// immediately, which makes the host poll.
    func watch() async throws -> PluginReply {
        guard let changes = try await makeCondition().changes(context) else { return PluginReply(.satisfied) }
        onChange()
        for await _ in changes { onChange() }
        return PluginReply(.satisfied)
    }

    private func makeCondition() async throws -> any OperationCondition {
        try await ProviderRegistry([provider]).makeCondition(request)
    }

    private func run(_ operation: some AsyncOperation) async throws {
        _ = try await AsyncOperationQueue().add(operation, onBehalfOf: context.subject).join()
    }
}

extension PluginReply {
    /// Converts `verdict` to a status. A postponement becomes `PROVISO_LATER` only if `mayPrompt` is true.
    init(_ verdict: Verdict, mayPrompt: Bool = false) {
        if mayPrompt, let delay = verdict.recheckDelay {
            self.init(status: Int32(PROVISO_LATER), text: delay.text)
            return
        }
        let status =
            switch verdict.kind {
            case .satisfied: PROVISO_SATISFIED
            case .unmet: verdict.isMoot ? PROVISO_MOOT : PROVISO_UNMET
            case .refused: PROVISO_REFUSED
            case .unknown: verdict.isFinal ? PROVISO_BAD_REQUEST : PROVISO_UNKNOWN
            }
        self.init(status: Int32(status), text: verdict.reason)
    }
}

extension ProviderDescription {
    fileprivate var declarations: [KeyValue] {
        let label =
            switch argument {
            case .none: ""
            case .optional(let label): "[\(label)]"
            case .required(let label): label
            }
        var entries = [KeyValue("help", help), KeyValue("argument", label)]
        if let example { entries.append(KeyValue("example", example)) }
        guard let options else { return entries }
        return entries + [KeyValue("options", "")] + options.map { KeyValue("options." + $0, $1) }
    }
}
