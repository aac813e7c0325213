import Glibc
import Proviso
import ProvisoDBus
import ProvisoTaskProtocol
import ProvisoTesting
import TestSupport
import Testing

@testable import ProvisoService

@Suite(.timeLimit(.minutes(1)))
struct CallLimiterTests {
    /// A limiter on a private bus, whose handler holds each `Start` open until `release` is opened.
    private struct Fixture {
        let limiter: CallLimiter
        let admittedUserIDs: Watched<[UInt32]> = Watched([])
        let release: Latch = Latch()
        private let address: String

        init(address: String) async throws {
            self.address = address
            let lifetime = try ServiceLifetime(
                of: TaskInterface.name, on: Bus(address: address), idleTimeout: nil)
            limiter = CallLimiter(lifetime) { [admittedUserIDs, release] call, uid in
                admittedUserIDs.append(uid)
                if call.member == "Start" { try? await release.wait() }
                lifetime.connection.answer(call, with: .success([]))
            }
            let calls = try lifetime.connection.calls(to: TaskInterface.path)
            try await lifetime.connection.own(TaskInterface.name)
            Task { [limiter] in for await call in calls { await limiter.accept(call) } }
        }

        /// Calls `method` from a new connection, and returns the name of the error, if there is one.
        func call(_ method: String) async throws -> DBusError.Name? {
            let message = DBusMessage.call(
                method, of: TaskInterface.name, at: TaskInterface.path, on: TaskInterface.name)
            do {
                _ = try await Bus(address: address).connection().call(message, timeout: nil)
                return nil
            } catch let error as DBusError { return error.name }
        }

        /// Sends `maxPendingCalls` calls of `Start`, and waits until all of them are admitted.
        func fillQuota() async throws -> [Task<DBusError.Name?, any Error>] {
            let calls = (0..<CallLimiter.maxPendingCalls).map { _ in Task { try await call("Start") } }
            try await admittedUserIDs.wait { $0.count == CallLimiter.maxPendingCalls }
            return calls
        }
    }

    @Test func limitAppliesToEachMethodAcrossAllConnectionsOfAUser() async throws {
        try await withPrivateBus { address, _ in
            let fixture = try await Fixture(address: address)
            let openCalls = try await fixture.fillQuota()
            #expect(try await fixture.call("Start") == .limitsExceeded)
            #expect(try await fixture.call("Cancel") == nil)
            let expectedUserIDs = Array(repeating: geteuid(), count: CallLimiter.maxPendingCalls + 1)
            #expect(fixture.admittedUserIDs.value == expectedUserIDs)
            fixture.release.open()
            for call in openCalls { #expect(try await call.value == nil) }
            #expect(try await fixture.call("Start") == nil)
        }
    }

    @Test func closingCancelsOpenCallsAndRejectsNewOnes() async throws {
        try await withPrivateBus { address, _ in
            let fixture = try await Fixture(address: address)
            let openCalls = try await fixture.fillQuota()
            await fixture.limiter.close()
            for call in openCalls { #expect(try await call.value == nil) }
            #expect(try await fixture.call("List") == .stopping)
        }
    }
}
