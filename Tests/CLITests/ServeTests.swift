import Proviso
import ProvisoDBus
import TestSupport
import Testing

/// `proviso serve` on a private bus.
@Suite(.timeLimit(.minutes(5)))
struct ServeTests {
    private struct Client {
        static let name: String = "org.proviso.Proviso1"

        let connection: DBusConnection

        @discardableResult
        func call(_ method: String, _ arguments: DBusValue...) async throws -> [DBusValue] {
            try await connection.call(
                .call(method, of: Self.name, at: "/org/proviso/Proviso1", on: Self.name, arguments))
        }

        func acquire(_ arguments: String...) async throws -> DBusValue {
            try await call("Acquire", .strings(arguments))[2]
        }

        func lossEvents() async throws -> AsyncStream<DBusEvent> {
            try await connection.events(from: Self.name, interface: Self.name, member: "Lost")
        }
    }

    private func withService(setup: String = ":", _ body: (Client, CLITestEnvironment) async throws -> Void)
        async throws
    {
        try await withPrivateBus { address, _ in
            try await CLITestEnvironment.withInstance { environment in
                let client = Client(connection: try Bus(address: address).connection())
                var changes = try await client.connection.changes(ofNamesStartingWith: Client.name)
                    .makeAsyncIterator()
                let service = try environment.start(
                    "\(setup); DBUS_SESSION_BUS_ADDRESS=\(address) exec proviso serve")
                await changes.next()
                try await body(client, environment)
                withExtendedLifetime(service) {}
            }
        }
    }

    @Test func leaseHolderReportsResult() async throws {
        try await withService { client, environment in
            try await client.call("Release", client.acquire("--name", "sync"))
            try await environment.expectScript("proviso check --if after:sync")
            try await client.call("Fail", client.acquire("--name", "sync"), .string("the disk is full"))
            try await environment.expectScript(
                "proviso log sync; proviso check --if after:sync", exitCode: 1,
                outputContains: "the disk is full", "'failed'")
        }
    }

    @Test func excessiveSlotCountFailsOnlyThatCall() async throws {
        try await withService { client, _ in
            let error = await #expect(throws: DBusError.self) {
                try await client.acquire("--lock", "a", "--with", "slots=\(Int.max)")
            }
            #expect(error?.message.contains("from 1 to 256") == true)
            try await client.call("Check", .strings(["--if", "path:/"]))
        }
    }

    @Test func lossIsSignalledAndCancelRevokesLeaseAfterGracePeriod() async throws {
        try await withService(setup: "touch ok") { client, environment in
            var lossEvents = try await client.lossEvents().makeAsyncIterator()
            let lease = try await client.acquire("--name", "a", "--while", "path:\(environment.directory)/ok")
            try await environment.expectScript("rm ok")
            guard case .signal(let loss) = await lossEvents.next() else {
                throw ProvisoError(.failed, "expected a Lost signal")
            }
            #expect(loss.arguments.first == lease)
            try await client.call("Release", lease)
            _ = try await client.acquire("--name", "a", "--grace", "50ms")
            try await environment.expectScript(
                "proviso cancel a; proviso log a | awk '$3 == \"a\" { print $4 }' | xargs",
                outputContains: "stopped cancelled")
        }
    }

    @Test(arguments: [
        (["--if", "Command:true"], "NotAllowed"),
        (["--if", "polkit:a.b", "--with", "subject=parent"], "NotAllowed"),
        (["--if", "mounted:here"], "InvalidGate"), (["--if", "nope"], "InvalidGate"),
        (["--on-loss", "pause"], "InvalidGate"),
    ])
    func unsupportedGateIsRejectedAndLogged(arguments: [String], name: String) async throws {
        try await withService { client, environment in
            let error = await #expect(throws: DBusError.self) {
                try await client.call("Acquire", .strings(["--name", "a"] + arguments))
            }
            #expect(error?.name == .init("\(Client.name).Error.\(name)"))
            try await environment.expectScript("proviso log a | grep -c blocked", outputContains: "1")
        }
    }

    @Test func requestExceedingDescriptorLimitFailsOnlyThatCall() async throws {
        try await withService(setup: "ulimit -n 128") { client, _ in
            var leases: [DBusValue] = []
            let error = await #expect(throws: DBusError.self) {
                while true {
                    leases.append(try await client.acquire("--while", "path:/", "--name", "n\(leases.count)"))
                }
            }
            #expect(error?.description.contains("too many files") == true)
            try await client.call("Release", #require(leases.first))
            #expect(try await client.call("Check", .strings(["--if", "path:/"]))[0] == .string("satisfied"))
        }
    }
}
