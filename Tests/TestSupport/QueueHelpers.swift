import Proviso
import ProvisoTesting

package struct TestError: Error, Equatable {
    package init() {}
}

/// Tracks the current and peak number of concurrently running operations.
package struct ConcurrencyCounter: Sendable {
    package let counts: Watched<(current: Int, peak: Int)> = Watched((0, 0))

    package init() {}

    package var peak: Int { counts.value.peak }

    package func increment() { counts.update { $0 = ($0.current + 1, max($0.peak, $0.current + 1)) } }

    package func decrement() { counts.update { $0.current -= 1 } }

    /// Increments the count, yields several times so that other tasks can overlap, and decrements it.
    package func incrementWhileYielding() async {
        increment()
        for _ in 0..<5 { await Task.yield() }
        decrement()
    }
}

extension Watched {
    package func append<Element>(_ element: Element) where Value == [Element] {
        update { $0.append(element) }
    }
}

extension OperationHandleProtocol {
    /// The gate's report if the conditions blocked the operation, otherwise `nil`.
    package var blockedReport: GateReport? { get async { (await outcome.error as? BlockedError)?.report } }

    /// Waits for an event whose description starts with `prefix`.
    package func waitForEvent(_ prefix: String) async throws {
        guard await events.contains(where: { $0.description.hasPrefix(prefix) }) else {
            throw ProvisoError(.failed, "\(name) finished without an event that starts with '\(prefix)'")
        }
    }
}

extension OperationOutcome {
    package var isCancelled: Bool { if case .cancelled = self { true } else { false } }
}

/// Runs an empty operation under `conditions`, and returns the gate's report.
package func report(of conditions: any OperationCondition..., wait: WaitPolicy = .never) async throws
    -> GateReport
{
    let handle = AsyncOperationQueue().add(
        AsyncBlockOperation { $0.report }, conditions: conditions, wait: wait)
    do { return try await handle.join() } catch let error as BlockedError { return error.report }
}
