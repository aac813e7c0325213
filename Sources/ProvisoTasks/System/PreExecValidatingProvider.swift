import Proviso
import ProvisoRuns

extension RunContext {
    /// In the system scope, returns a copy in which conditions with the `runsProgram` trait call `validate` before each
    /// evaluation. In the user scope, returns `self`.
    package func validatingBeforeExec(with validate: @escaping @Sendable () throws -> Void) -> RunContext {
        guard scope == .system else { return self }
        let validatingRegistry = registry.wrappingProviders {
            $0.description.traits.contains(.runsProgram)
                ? PreExecValidatingProvider(base: $0, validate: validate) : $0
        }
        return with(registry: validatingRegistry)
    }
}

/// A decorator that wraps each condition of `base` in a ``PreExecValidatingCondition``.
private struct PreExecValidatingProvider: ConditionProvider {
    let base: any ConditionProvider
    let validate: @Sendable () throws -> Void

    var description: ProviderDescription { base.description }

    func makeCondition(_ request: ConditionRequest) throws -> any OperationCondition {
        PreExecValidatingCondition(base: try base.makeCondition(request), validate: validate)
    }
}

/// A decorator that calls `validate` before each evaluation of `base`, and propagates its error.
private struct PreExecValidatingCondition: OperationCondition {
    let base: any OperationCondition
    let validate: @Sendable () throws -> Void

    var name: String { base.name }
    var pollInterval: Duration { base.pollInterval }

    func evaluate(_ context: ConditionContext) async throws -> Verdict {
        try validate()
        return try await base.evaluate(context)
    }
}
