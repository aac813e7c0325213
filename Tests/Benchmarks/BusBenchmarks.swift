import Proviso
import ProvisoDBus
import ProvisoPolkit
import TestSupport

enum BusBenchmarks {
    @Sendable static func compareWithGLib() async throws {
        try await runScriptOrThrow(
            "cc -O2 -o glib_client $PROVISO_PROJECT/Tests/Benchmarks/glib_client.c $(pkg-config --cflags --libs polkit-gobject-1)"
        )
        let connection = try Bus.system.connection()
        let queue = AsyncOperationQueue()
        try await BenchmarkHarness.compareSamples("D-Bus round trip, against GDBus") {
            try await BenchmarkHarness.measureTime(per: 2000) {
                for _ in 0..<2000 { try await connection.call(.toBus("GetId")) }
            }
        } with: {
            try await measureGLibClient("bus 2000")
        }
        try await BenchmarkHarness.compareSamples("polkit check, against libpolkit-gobject", rounds: 41) {
            try await BenchmarkHarness.measureTime(per: 200) {
                for _ in 0..<200 {
                    let status = try await PolkitAction.polkit("org.example.test.yes").status(
                        ConditionContext())
                    guard status.verdict.isSatisfied else {
                        throw ProvisoError(
                            .failed, "expected polkit to authorize org.example.test.yes, got \(status)")
                    }
                }
            }
        } with: {
            try await measureGLibClient("polkit 200")
        }
        try await BenchmarkHarness.compareSamples(
            "polkit check as the gate of a queued operation", rounds: 41
        ) {
            try await BenchmarkHarness.measureTime(per: 200) {
                for _ in 0..<200 {
                    try await queue.add(conditions: [AuthorizedFor(.polkit("org.example.test.yes"))]) {}.value
                }
            }
        } with: {
            try await measureGLibClient("polkit 200")
        }
    }

    private static func measureGLibClient(_ arguments: String) async throws -> Double {
        Double(try await runScriptOrThrow("./glib_client \(arguments)")) ?? .nan
    }
}
