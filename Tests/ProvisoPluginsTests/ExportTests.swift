import CProvisoPlugin
import Glibc
import Proviso
import ProvisoPluginKit
@_spi(Providers) import ProvisoSystem
import ProvisoTesting
import Testing

@Suite(.timeLimit(.minutes(1)))
struct ExportTests {
    /// Blocks its thread until it is cancelled, like a condition that calls a blocking library.
    private struct ThreadBlockingCondition: OperationCondition {
        let started: Latch

        func evaluate(_ context: ConditionContext) async -> Verdict {
            started.open()
            while !Task.isCancelled { usleep(1000) }
            return .refused("cancelled")
        }
    }

    private static let status: Watched<Int32?> = Watched(nil)

    @Test func threadBlockingProviderIsCancellable() async throws {
        let started = Latch()
        let provider = BlockProvider(name: "blocking", help: "", taking: .argument("ANY", example: "a")) {
            (_: String) in ThreadBlockingCondition(started: started)
        }
        let table = exportPlugin(provider).load(as: proviso_plugin.self)
        let evaluate = table.evaluate
        let cancel = table.cancel
        async let evaluation: Void = withoutBlocking {
            "a".withCString { text in
                var call = proviso_call()
                call.id = 7
                call.argument = text
                call.run_name = text
                call.purpose = text
                call.finish = { _, status, _ in ExportTests.status.update { $0 = status } }
                evaluate?(&call)
            }
        }
        try await started.wait()
        cancel?(7)
        #expect(try await Self.status.wait { $0 != nil } == Int32(PROVISO_REFUSED))
        try await evaluation
    }
}
