import Proviso
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct CommandSubreaperTests {
    @Test func commandIsTerminatedIfItsSubreaperIsKilled() async throws {
        try await withTemporaryDirectory { directory in
            let script = "echo $$ >\(directory)/pid; kill -KILL $PPID; exec sleep 1000"
            let operation = CommandOperation(["sh", "-c", script])
            await #expect(throws: CommandError.self) { try await AsyncOperationQueue().add(operation).value }
            let pid = try #require(FileDescriptor.text(of: directory + "/pid").flatMap { Int32($0) })
            #expect(ProcessStatus(pid: pid)?.hasExited ?? true)
        }
    }
}
