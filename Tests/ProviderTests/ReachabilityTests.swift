import Proviso
import ProvisoNetwork
import ProvisoTesting
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct ReachabilityTests {
    /// Starts a server that binds an ephemeral port on `address`, and calls `listen` after it reads a line from stdin.
    private func startServer(on address: String) async throws -> (shell: Shell, port: String) {
        let family = address.contains(":") ? "AF_INET6" : "AF_INET"
        let shell = try Shell(
            """
            exec python3 -uc 'import socket; s = socket.socket(socket.\(family)); s.bind(("\(address)", 0))
            print(s.getsockname()[1], "bound"); input(); s.listen(); print("listening"); input()'
            """)
        try await shell.wait(for: "bound")
        return (shell, String(shell.combinedOutput.prefix(while: \.isNumber)))
    }

    @Test(arguments: [("127.0.0.1", "127.0.0.1"), ("::1", "[::1]"), ("127.0.0.1", "http://localhost")])
    func holdsOnceTheHostListens(address: String, host: String) async throws {
        let (server, port) = try await startServer(on: address)
        let clock = ManualClock()
        let condition = try ReachabilityCondition("\(host):\(port)", timeLimit: .seconds(99))
        let queue = AsyncOperationQueue(clock: OperationClock(clock))
        let handle = queue.add(conditions: [condition], wait: .forever) {}
        try await handle.waitForEvent("waiting")
        try server.writeInput("\n")
        try await server.wait(for: "listening")
        try await clock.advanceToSleeper(after: .seconds(5))
        try await handle.value
        let overWifi = try ReachabilityCondition("\(host):\(port)", via: .wifi, timeLimit: .seconds(99))
        #expect(try await report(of: overWifi).verdict.kind == .unmet)
        withExtendedLifetime(server) {}
    }
}
