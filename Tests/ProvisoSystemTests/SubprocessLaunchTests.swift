import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem
import Testing

/// A subprocess is spawned without waiting for its `exec`, and still reports the error if that fails.
@Suite(.timeLimit(.minutes(5)))
struct SubprocessLaunchTests {
    @Test func missingProgramThrowsLaunchError() async {
        let subprocess = Subprocess(["/absent/program"])
        let error = await #expect(throws: LaunchError.self) {
            try await subprocess.run(timeout: nil, clock: .system)
        }
        #expect(error?.code == ENOENT)
        await #expect(throws: LaunchError.self) { try await subprocess.whileRunning {} }
    }

    @Test func missingWorkingDirectoryIsNamedInTheError() async {
        var subprocess = Subprocess(["true"])
        subprocess.workingDirectory = "/absent/directory"
        let error = await #expect(throws: SystemError.self) {
            try await subprocess.run(timeout: nil, clock: .system)
        }
        #expect(error?.action == "enter /absent/directory")
    }

    @Test func exitCode127IsNotALaunchError() async throws {
        let result = try await Subprocess(["sh", "-c", "exit 127"]).run(timeout: nil, clock: .system)
        #expect(result.status == .exited(127))
    }
}
