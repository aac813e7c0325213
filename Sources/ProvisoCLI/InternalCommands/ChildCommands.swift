import ProvisoExecution
import ProvisoRuns
import ProvisoSystem

/// The hidden subcommands that Proviso runs in its child processes.
extension Subcommand {
    /// Executed by the subreaper when its parent dies, to kill the workload if required and remove its cgroup.
    static let subreaperCleanup: Subcommand = Subcommand(
        name: CommandWorkload.subreaperSubcommand, operandCount: 1...2
    ) {
        try await SubreaperProcess.runCleanup(arguments: $0.operands)
        return .exited(0)
    }

    /// Handles one request from root on a user's session bus, and prints the response.
    static let userSessionProxy: Subcommand = Subcommand(name: UserSessionProxy.subcommand) { _ in
        try await TerminationSignalHandler.run {
            try Console.print(try await UserSessionProxy.handleRequest())
            return .exited(0)
        }
    }
}
