import Proviso

extension ConditionProvider {
    /// Validates `request`, creates its condition as the CLI does, and returns the verdict of one evaluation.
    ///
    /// It throws if `request` is invalid. An error that the evaluation throws becomes an unknown verdict.
    ///
    /// ```swift
    /// #expect(try await provider.verdict(on: ConditionRequest("quiet:100")).isSatisfied)
    /// ```
    public func verdict(on request: ConditionRequest, in context: ConditionContext = ConditionContext())
        async throws -> Verdict
    {
        let condition = try await ProviderRegistry([self]).makeCondition(request)
        do { return try await condition.evaluate(context) } catch { return Verdict(error) }
    }
}
