import Foundation
import Proviso
import ProvisoDBus
import TestSupport

enum ServiceBenchmarks {
    private static let busName: String = "org.proviso.Proviso1"

    @Sendable static func measureRequests() async throws {
        let service = try Shell("exec proviso serve --idle forever")
        try await runScriptOrThrow("gdbus wait --session \(busName)")
        for condition in ["path:/", "ac-power", "polkit:org.example.test.yes"] {
            try await BenchmarkHarness.compareSamples(
                "A warm `Check` of `\(condition)`, against `proviso check`", rounds: 201
            ) {
                try await BenchmarkHarness.measureTime {
                    try await callMethod(
                        "Check", .strings(["--if", condition]), on: Bus.session.connection())
                }
            } with: {
                try BenchmarkHarness.measureProcess("proviso check --if \(condition)")
            }
        }
        for round in 1...5 {
            let timePerRequest = try await BenchmarkHarness.measureTime(per: 20_000) {
                try await withThrowingTaskGroup(of: Void.self) { group in
                    for clientIndex in 0..<200 { group.addTask { try await runClient(index: clientIndex) } }
                    try await group.waitForAll()
                }
            }
            let descriptorCount = try FileManager.default.contentsOfDirectory(
                atPath: "/proc/\(service.pid)/fd"
            )
            .count
            let privateMemory = try BenchmarkHarness.readPrivateMemory(of: service.pid)
            BenchmarkHarness.printLine(
                "200 clients, \(round * 20_000) requests: \(BenchmarkHarness.formatNumber(timePerRequest)) µs each, \(privateMemory) KiB of private memory, \(descriptorCount) descriptors"
            )
        }
    }

    /// Sends 100 requests over a new connection.
    private static func runClient(index: Int) async throws {
        let connection = try Bus(address: "unix:path=/run/user/4242/bus").connection()
        for _ in 0..<25 {
            try await callMethod("Check", .strings(["--if", "path:/"]), on: connection)
            try await callMethod("Check", .strings(["--if", "time:0:00-24:00"]), on: connection)
            let lease = try await callMethod(
                "Acquire", .strings(["--lock", "l\(index)", "--while", "mounted:/"]), on: connection)[2]
            try await callMethod("Release", lease, on: connection)
        }
    }

    @discardableResult
    private static func callMethod(_ method: String, _ argument: DBusValue, on connection: DBusConnection)
        async throws -> [DBusValue]
    {
        let reply = try await connection.call(
            .call(method, of: busName, at: "/org/proviso/Proviso1", on: busName, [argument]))
        guard reply.first ?? .string("satisfied") == .string("satisfied") else {
            throw ProvisoError(.failed, "\(method) returned \(reply), expected 'satisfied'")
        }
        return reply
    }
}
