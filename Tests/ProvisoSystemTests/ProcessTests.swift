import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem
import ProvisoTesting
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct ProcessTests {
    let queue: AsyncOperationQueue = AsyncOperationQueue()

    @Test func commandFailsUnlessExitCodeIsZero() async throws {
        try await queue.add(CommandOperation(["sh", "-c", "test \"$A\" = b"], environment: ["A": "b"])).value
        await #expect(throws: CommandError.self) { try await queue.add(CommandOperation(["false"])).value }
        await #expect(throws: LaunchError.self) {
            try await queue.add(CommandOperation(["/no/such/program"])).value
        }
        await #expect(throws: RequestError.self) { try await queue.add(CommandOperation([])).value }
        await #expect(throws: RequestError.self) {
            try await queue.add(CommandOperation(["true", "a\0b"])).value
        }
    }

    @Test func cancellationSignalsThenKillsProcessTreeAfterGracePeriod() async throws {
        try await withTemporaryDirectory { directory in
            let clock = ManualClock()
            let script = """
                cd \(directory); (trap '' TERM; setsid sleep 1000 & echo $! >orphan)
                trap 'touch signaled' TERM; touch ready; while :; do sleep 1000 & wait; done
                """
            let operation = CommandOperation(["sh", "-c", script])
            let handle = AsyncOperationQueue(clock: OperationClock(clock)).add(operation)
            try await waitForFile(at: directory + "/ready")
            handle.cancel()
            try await waitForFile(at: directory + "/signaled")
            #expect(handle.state == .executing)
            try await clock.advanceToSleeper(after: .seconds(10))
            #expect(await handle.outcome.isCancelled)
            #expect(try await runScript("test -e /proc/$(cat \(directory)/orphan)/exe").code == 1)
        }
    }

    @Test func subprocessInheritsNoStdinOrDescriptors() async throws {
        let inheritable = FileDescriptor(owning: open("/dev/null", O_RDONLY))
        let subprocess = Subprocess(["sh", "-c", "cat; ls /proc/$$/fd"])
        let result = try await subprocess.run(timeout: nil, clock: .system)
        #expect(result.output.split(separator: "\n") == ["0", "1", "2", "63"])
        withExtendedLifetime(inheritable) {}
    }

    private func waitForFile(at path: String) async throws {
        var changes = try await FileEvents.changes(of: path).makeAsyncIterator()
        while access(path, F_OK) != 0 { try #require(await changes.next() != nil) }
    }
}
