@_spi(Providers) import Proviso
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// A validated task name, which needs no escaping in a file name or a systemd unit name.
package struct TaskName: Hashable, Sendable, CustomStringConvertible {
    /// The case-folded name under which the task's runs and state are stored.
    package let resourceName: ResourceName

    package init(_ text: String) throws(RequestError) {
        let name = text.trimmed
        guard (1...64).contains(name.count), !name.hasPrefix("-"),
            name.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || "-_".contains($0)) })
        else {
            throw RequestError("invalid task name \(text.quoted); use 1 to 64 ASCII letters, digits, - and _")
        }
        resourceName = try ResourceName(name)
    }

    package var description: String { resourceName.description }

    /// Returns the quoted command line that runs `subcommand` on this task, for use in a message.
    package func commandLine(_ subcommand: String, in scope: RuntimeScope) -> String {
        scope.commandLine(subcommand, description)
    }

    /// Returns an `alreadyRunning` outcome that describes the task's active run, or `nil` if there is none.
    package func alreadyRunningOutcome(in context: RunContext) throws -> RunOutcome? {
        try context.runStore().activeRuns(named: resourceName).first.map {
            .alreadyRunning("\(self) is in progress already (pid \($0.pid), \($0.state.rawValue))")
        }
    }

    /// Returns the task's single-instance lock, which a run holds both while it waits and while it runs.
    package func instanceLock(in scope: RuntimeScope) throws -> FileLock { try makeLock("task", in: scope) }

    /// Returns the lock that serializes updates to the task's state file.
    package func stateLock(in scope: RuntimeScope) throws -> FileLock { try makeLock("state of", in: scope) }

    /// The lock names must stay stable, because processes of different releases share them.
    private func makeLock(_ kind: String, in scope: RuntimeScope) throws -> FileLock {
        try FileLock("\(scope == .system ? "system " : "")\(kind) \(self)")
    }
}
