import ProvisoSystem

/// Measures a workload's running time on `CLOCK_MONOTONIC`, which excludes system suspend. It is stopped during a
/// pause.
struct Stopwatch: Sendable {
    private var accumulated: Duration = .zero
    private var startTime: Duration?

    var elapsed: Duration { accumulated + (startTime.map { Timers.monotonic.now - $0 } ?? .zero) }

    mutating func start() { startTime = startTime ?? Timers.monotonic.now }

    mutating func stop() {
        accumulated = elapsed
        startTime = nil
    }
}
