import Foundation
import Proviso
import TestSupport

/// Timing and reporting. A sample is a cost per unit of work, in microseconds unless `unit` specifies otherwise.
enum BenchmarkHarness {
    typealias Sampler = () async throws -> Double

    static func startDaemons() async throws {
        if FileManager.default.fileExists(atPath: "/run/test") {
            try await runScriptOrThrow(
                "set-power-supply plug; control-daemon start upower; configure-network managed 1; configure-network metered 1 no"
            )
        }
    }

    /// Alternates between `first` and `second` for `rounds` rounds after one warm-up round, and prints both medians
    /// and the ratio of the second to the first.
    static func compareSamples(
        _ name: String, rounds: Int = 11, unit: String = "µs", _ first: Sampler, with second: Sampler
    ) async throws {
        var samples: [(Double, Double)] = []
        for _ in 0...rounds { samples.append((try await first(), try await second())) }
        let firstMedian = computeMedian(samples.dropFirst().map(\.0))
        let secondMedian = computeMedian(samples.dropFirst().map(\.1))
        let columns = [
            name, "\(formatNumber(firstMedian)) \(unit)", "\(formatNumber(secondMedian)) \(unit)",
            "\(formatNumber(secondMedian / firstMedian))x",
        ]
        printLine("| \(columns.joined(separator: " | ")) |")
    }

    /// Compares two samplers that share this process. Each sample follows a discarded run, which absorbs the other
    /// sampler's deferred thread and allocator cleanup.
    static func compareWarmSamples(_ name: String, _ first: Sampler, with second: Sampler) async throws {
        try await compareSamples(name) {
            _ = try await first()
            return try await first()
        } with: {
            _ = try await second()
            return try await second()
        }
    }

    /// Returns the wall-clock duration of `body` in microseconds, divided by `count`.
    static func measureTime(per count: Int = 1, _ body: () async throws -> Void) async rethrows -> Double {
        try await ContinuousClock().measure(body) / .microseconds(1) / Double(count)
    }

    /// Spawns `arguments[0]` from `PATH` without a shell, and returns the microseconds until it exits. Throws unless
    /// it exits with status 0.
    static func measureProcess(_ arguments: [String]) throws -> Double {
        let argumentVector = arguments.map { strdup($0) } + [nil]
        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0)
        defer {
            posix_spawn_file_actions_destroy(&actions)
            for argument in argumentVector { free(argument) }
        }
        var pid: pid_t = 0
        var waitStatus: Int32 = -1
        var spawnError: Int32 = 0
        let elapsed = ContinuousClock().measure {
            spawnError = posix_spawnp(&pid, arguments[0], &actions, nil, argumentVector, environ)
            if spawnError == 0 { waitpid(pid, &waitStatus, 0) }
        }
        guard spawnError == 0 else {
            throw ProvisoError(
                .failed, "cannot spawn '\(arguments[0])': \(String(cString: strerror(spawnError)))")
        }
        guard waitStatus == 0 else {
            throw ProvisoError(.failed, "\(arguments.prefix(12)) failed with wait status \(waitStatus)")
        }
        return elapsed / .microseconds(1)
    }

    /// Splits `commandLine` at spaces, and measures the resulting process.
    static func measureProcess(_ commandLine: String) throws -> Double {
        try measureProcess(commandLine.split(separator: " ").map(String.init))
    }

    /// Returns the numeric field `key` of `/proc/PID/status`.
    static func readStatusField(_ key: String, of pid: Int32) throws -> Int {
        try readField(key, inFile: "/proc/\(pid)/status")
    }

    /// Returns the private memory of `pid` in KiB: `Anonymous` in `/proc/PID/smaps_rollup`.
    ///
    /// `Private_Clean` is excluded, because it counts the executable's cached pages only while no other process maps them.
    static func readPrivateMemory(of pid: Int32) throws -> Int {
        try readField("Anonymous", inFile: "/proc/\(pid)/smaps_rollup")
    }

    static func computeMedian(_ samples: [Double]) -> Double { samples.sorted()[samples.count / 2] }

    static func formatNumber(_ value: Double) -> String {
        String(format: value < 10 ? "%.2f" : value < 100 ? "%.1f" : "%.0f", value)
    }

    /// Prints the median and the maximum of `latencies`, which are in microseconds.
    static func printLatencies(_ name: String, _ latencies: [Double]) {
        let median = formatNumber(computeMedian(latencies))
        printLine("\(name): median \(median) µs, maximum \(formatNumber(latencies.max() ?? 0)) µs")
    }

    static func printLine(_ line: String) { FileHandle.standardOutput.write(Data((line + "\n").utf8)) }

    private static func readField(_ key: String, inFile path: String) throws -> Int {
        let lines = try String(contentsOfFile: path, encoding: .utf8).split(separator: "\n")
        guard let line = lines.first(where: { $0.hasPrefix(key + ":") }),
            let value = Int(line.filter(\.isNumber))
        else { throw ProvisoError(.failed, "no numeric field '\(key)' in \(path)") }
        return value
    }
}
