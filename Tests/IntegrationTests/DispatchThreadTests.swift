import TestSupport
import Testing

/// The command starts no Dispatch worker thread, which calls `setpriority` and logs its failure to the journal.
@Suite(.requiresContainer)
struct DispatchThreadTests {
    @Test func readingSubprocessOutputStartsNoDispatchThread() async throws {
        try await withTestContainer {
            for arguments in ["task add a --every daily -- true", "check --if 'command:seq 100000'"] {
                try await runScriptOrThrow("strace -f -o trace -e trace=setpriority proviso \(arguments)")
                try await expectScript("grep setpriority trace", exitCode: 1)
            }
        }
    }
}
