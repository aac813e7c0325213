// Times Proviso beside its peers. `make bench` runs it in the test container; arguments pick sections by name.
import Foundation

let sections: [(name: String, run: @Sendable () async throws -> Void)] = [
    ("queue", QueueBenchmarks.againstFoundation), ("scale", QueueBenchmarks.againstATenth),
    ("neighbours", QueueBenchmarks.sideEffects), ("bus", BusBenchmarks.run),
    ("command", CommandBenchmarks.againstScripts), ("growth", CommandBenchmarks.atTenTimesTheSize),
    ("tasks", TaskBenchmarks.run), ("system", TaskBenchmarks.systemTasks),
    ("waiting", CommandBenchmarks.waiting),
    ("pausing", CommandBenchmarks.pausing),
    ("service", ServiceBenchmarks.run),
]
let chosen: ArraySlice<String> = CommandLine.arguments.dropFirst()

try await Measure.startDaemons()
for section in sections where chosen.isEmpty || chosen.contains(section.name) {
    Measure.say("\n## \(section.name)")
    try await section.run()
}
