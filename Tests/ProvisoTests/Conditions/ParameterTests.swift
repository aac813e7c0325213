import Proviso
import ProvisoTesting
import Testing

/// Tests the parsing and help text of typed provider parameters.
struct ParameterTests {
    /// An enumerated option value.
    enum Depth: String, CaseIterable, ParameterValue {
        case shallow
        case deep
    }

    let provider: BlockProvider = BlockProvider(
        name: "probe", help: "", taking: .argument("LOAD", as: Double.self),
        .option("depth", "search depth", default: Depth.shallow),
        .option("tries", "attempt count", as: Int.self),
        .option("every", "poll interval", default: Duration.seconds(90)),
        .option("verbose", "verbose output", default: false)
    ) { load, depth, tries, interval, isVerbose in
        ScriptedCondition(
            .satisfied("\(load) \(depth) \(tries ?? -1) \(interval.components.seconds) \(isVerbose)"))
    }

    @Test func helpIsGeneratedFromParameterDeclarations() {
        #expect(provider.description.usage == "probe:LOAD")
        #expect(
            provider.description.options == [
                "depth": "shallow or deep: search depth (shallow)", "tries": "attempt count",
                "every": "poll interval (1m30s)", "verbose": "verbose output (no)",
            ])
    }

    @Test func valuesAreParsedLenientlyOrUseDefaults() async throws {
        let defaultVerdict = try await provider.verdict(on: ConditionRequest("probe:2"))
        #expect(defaultVerdict.reason == "2.0 shallow -1 90 false")
        let request = ConditionRequest(
            "Probe: 0.5", options: ["depth": " DEEP", "tries": "3 ", "every": "2 Min", "verbose": "On"])
        #expect(try await provider.verdict(on: request).reason == "0.5 deep 3 120 true")
    }

    @Test(
        arguments: [
            ("probe", [:], "needs an argument"),
            ("probe:nan", [:], "in the argument of 'probe': 'nan' is not a number"),
            (
                "probe:1", ["depth": "dep"],
                "in the option 'depth' of 'probe': it cannot be 'dep' (did you mean 'deep'?)"
            ),
            ("probe:1", ["tries": "1.5"], "not an integer"),
            ("probe:1", ["trys": "1"], "did you mean 'tries'"),
        ] as [(String, [String: String], String)])
    func parseErrorNamesInvalidParameter(
        specifier: String, options: [String: String], expectedMessage: String
    ) async {
        let error = await #expect(throws: RequestError.self) {
            try await provider.verdict(on: ConditionRequest(specifier, options: options))
        }
        #expect(error?.description.contains(expectedMessage) == true)
    }
}
