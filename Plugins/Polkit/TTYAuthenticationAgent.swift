import Proviso
@_spi(Providers) import ProvisoSystem

/// Runs `pkttyagent`, polkit's authentication agent for terminals.
@_spi(Providers) public enum TTYAuthenticationAgent {
    /// Runs `body` while `pkttyagent` is registered for `process`, so that polkit prompts on this process's terminal.
    public static func run<Success: Sendable>(
        for process: Subject, during body: @escaping @Sendable () async throws -> Success
    ) async throws -> Success {
        try await Terminal.withExclusiveUse { _ in
            // `--fallback` is omitted, because polkit ignores a fallback agent outside a login session.
            var agent = Subprocess([
                "pkttyagent", "--process", "\(process.pid),\(process.startTime)", "--notify-fd", "3",
            ])
            agent.usesTerminal = true
            return try await agent.whileRunning(body)
        }
    }
}
