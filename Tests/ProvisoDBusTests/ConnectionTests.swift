import Glibc
import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

private let serviceName: String = "org.example.Service"

@Suite(.timeLimit(.minutes(5)))
struct ConnectionTests {
    let methodCall: DBusMessage = .call("Work", of: serviceName, at: "/service", on: serviceName)
    let changedSignal: DBusMessage = .signal("Changed", of: serviceName, at: "/service")

    /// Connects to `address`, exports `/service` and acquires `serviceName`.
    private func startService(at address: String) async throws
        -> (connection: DBusConnection, calls: AsyncStream<DBusMessage>)
    {
        let connection = try Bus(address: address).connection()
        let calls = try connection.calls(to: "/service")
        try await connection.own(serviceName)
        return (connection, calls)
    }

    @Test(arguments: [false, true])
    func interactiveAuthorizationFlagReachesService(allows: Bool) async throws {
        try await withPrivateBus { address, _ in
            let (server, calls) = try await startService(at: address)
            let client = try Bus(address: address).connection()
            var call = methodCall
            call.allowsInteractiveAuthorization = allows
            try client.send(call)
            #expect(await calls.first { _ in true }?.allowsInteractiveAuthorization == allows)
            withExtendedLifetime(server) {}
        }
    }

    @Test func callReportsRemoteErrorCancellationAndTimeout() async throws {
        try await withPrivateBus { address, _ in
            let client = try Bus(address: address).connection()
            let missingError = await #expect(throws: DBusError.self) { try await client.call(methodCall) }
            #expect(missingError?.isServiceMissing == true)
            let (server, calls) = try await startService(at: address)
            var incoming = calls.makeAsyncIterator()
            let remoteError = DBusError(.init("org.example.Error.No"), "no")
            let failingCall = Task { try await client.call(methodCall) }
            server.answer(try #require(await incoming.next()), with: .failure(remoteError))
            await #expect(throws: remoteError) { try await failingCall.value }
            let cancelledCall = Task { try await client.call(methodCall, timeout: nil) }
            _ = await incoming.next()
            cancelledCall.cancel()
            await #expect(throws: CancellationError.self) { try await cancelledCall.value }
            let timeoutError = await #expect(throws: DBusError.self) {
                try await client.call(methodCall, timeout: .milliseconds(1))
            }
            #expect(timeoutError?.name == .timedOut)
        }
    }

    @Test func concurrentCallsStayWithinPendingReplyLimit() async throws {
        try await withPrivateBus { address, _ in
            let client = try Bus(address: address).connection()
            let (server, calls) = try await startService(at: address)
            let queue = AsyncOperationQueue()
            let handles = (0..<1000).map { _ in queue.add { try await client.call(methodCall, timeout: nil) }
            }
            while queue.snapshot().contains(where: { $0.state < .executing }) { await Task.yield() }
            try await client.call(.toBus("GetId"))
            let replyTask = Task {
                for await call in calls { server.answer(call, with: .success([.bool(true)])) }
            }
            defer { replyTask.cancel() }
            for handle in handles { #expect(try await handle.value == [.bool(true)]) }
        }
    }

    @Test func signalsFromNonOwnerAreIgnored() async throws {
        try await withPrivateBus { address, _ in
            let client = try Bus(address: address).connection()
            let spoofer = try Bus(address: address).connection()
            var events = try await client.events(from: serviceName, interface: serviceName)
                .makeAsyncIterator()
            for _ in 0..<2 {
                let (server, _) = try await startService(at: address)
                let owner = try await server.uniqueName
                let target = try await client.uniqueName
                let spooferName = try await spoofer.uniqueName
                let spoofedArguments = [serviceName, owner, spooferName].map(DBusValue.string)
                try spoofer.send(
                    .signal(
                        "NameOwnerChanged", of: "org.freedesktop.DBus", at: "/org/freedesktop/DBus",
                        to: target, spoofedArguments))
                try spoofer.send(.signal("Changed", of: serviceName, at: "/service", to: target))
                try await spoofer.call(.toBus("GetId"))
                try server.send(changedSignal)
                try await server.call(.toBus("GetId"))
                server.close()
                guard case .ownerChanged(owner) = await events.next(),
                    case .signal(let signal) = await events.next(),
                    case .ownerChanged(nil) = await events.next()
                else { throw TestError() }
                #expect(signal.sender == owner)
            }
        }
    }

    @Test func identicalSubscriptionsShareOneMatchRule() async throws {
        try await withPrivateBus { address, _ in
            let client = try Bus(address: address).connection()
            let (server, _) = try await startService(at: address)
            var streams: [AsyncStream<DBusEvent>] = []
            // The bus allows this connection 512 match rules.
            for _ in 0..<10_000 {
                streams.append(try await client.events(from: serviceName, interface: serviceName))
            }
            try server.send(changedSignal)
            for stream in streams { #expect(await stream.contains { _ in true }) }
        }
    }

    @Test func disconnectFailsCallsAndFinishesStreamsWithoutExiting() async throws {
        try await withPrivateBus { address, daemon in
            let bus = Bus(address: address)
            let client = try bus.connection()
            let (server, calls) = try await startService(at: address)
            let events = try await client.events(from: serviceName)
            let pending = Task { try await client.call(methodCall, timeout: nil) }
            var incoming = calls.makeAsyncIterator()
            _ = await incoming.next()
            daemon.send(SIGKILL)
            #expect(await #expect(throws: DBusError.self) { try await pending.value }?.name == .disconnected)
            #expect(await !events.contains { _ in true })
            #expect(await incoming.next() == nil)
            await #expect(throws: DBusError.self) { try await server.call(methodCall) }
            try await daemon.waitForExit()
            #expect(throws: DBusError.self) { try bus.connection() }
        }
    }

    @Test(arguments: [
        "", "autolaunch:", "unix:", "unix:path=/no/such/bus", "unix:path=a\0b", "unixexec:path=/bin/true",
    ])
    func invalidAddressThrows(address: String) {
        #expect(throws: DBusError.self) { try Bus(address: address).connection() }
    }
}
