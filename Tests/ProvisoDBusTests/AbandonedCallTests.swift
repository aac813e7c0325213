import Proviso
import TestSupport
import Testing

@testable import ProvisoDBus

/// Calls that time out or are cancelled while their service does not reply.
@Suite(.timeLimit(.minutes(5)))
struct AbandonedCallTests {
    private let message: DBusMessage = .call("M", of: "org.example.A", at: "/a", on: "org.example.A")

    @Test func pollingAnUnresponsiveServiceRetainsOnlyTheCallsInFlight() async throws {
        try await withPrivateBus { address, _ in
            let server = try Bus(address: address).connection()
            let client = try Bus(address: address).connection()
            let calls = try server.calls(to: "/a")
            try await server.own("org.example.A")
            _ = try await client.uniqueName
            for _ in 0..<200 {
                await #expect(throws: DBusError.self) { try await client.call(message, timeout: .zero) }
                await #expect(throws: TimeoutError.self) {
                    try await OperationClock.system.limit(to: .milliseconds(1)) {
                        try await client.call(message, timeout: .seconds(1000))
                    }
                }
            }
            #expect(client.updateState { $0.calls.callCount } == 40)
            withExtendedLifetime(calls) {}
        }
    }

    @Test func removingQueuedCallsPreservesTheOrderOfTheRest() throws {
        var table = CallTable()
        let calls = try (0..<1000).map { _ in try PendingCall(message) }
        for call in calls { table.enqueue(call) }
        for index in calls.indices where index % 100 != 0 { table.removeIfQueued(calls[index]) }
        for index in stride(from: 0, to: calls.count, by: 100) {
            #expect(table.dequeueCall() === calls[index])
        }
        #expect(table.callCount == 0)
    }
}
