@_spi(Providers) import Proviso

/// The condition that an executable plugin or native module creates for one request.
struct PluginCondition: OperationCondition {
    let promptTimeout: Duration?
    private let plugin: Plugin
    private let request: ConditionRequest

    init(_ plugin: Plugin, _ request: ConditionRequest) throws(RequestError) {
        if plugin.hasDefaultLaterOption { _ = try request.duration("later") }
        self.plugin = plugin
        self.request = request
        promptTimeout = plugin.prompts ? try request.duration("timeout") ?? .defaultPromptTimeout : nil
    }

    var name: String { request.word }
    var exclusions: [ExclusionCategory] { plugin.exclusions }
    var pollInterval: Duration { plugin.pollInterval }

    func evaluate(_ context: ConditionContext) async throws -> Verdict {
        let mayPrompt = context.mayPrompt && plugin.prompts
        let call = PluginCall(
            function: .evaluate, request: request, mayPrompt: mayPrompt, subject: context.subject)
        let reply = try await plugin.invoke(
            call, timeout: mayPrompt ? nil : plugin.timeout, clock: context.clock)
        return try reply.makeVerdict(path: plugin.path, call: call)
    }

    func preparation(_ context: ConditionContext) -> (any AsyncOperation)? {
        guard plugin.hasPreparation else { return nil }
        return AsyncBlockOperation {
            let call = PluginCall(
                function: .prepare, request: request, mayPrompt: true, subject: context.subject)
            let reply = try await plugin.invoke(
                call, timeout: promptTimeout ?? plugin.timeout, clock: context.clock)
            guard reply.status == 0 else {
                throw ProvisoError(.subprocessFailed, reply.text ?? "it exited with status \(reply.status)")
            }
        }
    }

    func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        guard plugin.hasWatch else { return nil }
        try await plugin.validatePermissions(clock: context.clock)
        return try await plugin.runner.watch(
            PluginCall(function: .watch, request: request, subject: context.subject))
    }
}

extension PluginCondition: Hashable {
    static func == (left: Self, right: Self) -> Bool {
        left.plugin.path == right.plugin.path && left.request == right.request
    }

    func hash(into hasher: inout Hasher) { hasher.combine(request) }
}
