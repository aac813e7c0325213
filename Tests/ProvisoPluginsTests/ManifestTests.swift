import Proviso
import ProvisoPlugins
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(1)))
struct ManifestTests {
    private static let propertyKeys: String =
        "bus: 'system', service: 'a.b', path: '/a', interface: 'a.b', name: 'P'"

    @Test(arguments: [
        ("{\n help: 'x'\n property: {}}", "at line 3"), ("{help: 'x'}", "add the key 'property'"),
        ("{property: {bus: 'system'}}", "lacks the key 'property.service'"),
        ("{property: {\(propertyKeys)}}", "'property.equals'"),
        ("{property: {\(propertyKeys), equal: 1}}", "'property.equal' (did you mean 'equals'?)"),
        ("{property: {\(propertyKeys), equals: 1, atMost: 2}}", "either"),
        ("{property: {\(propertyKeys), atMost: '2'}}", "'property.atMost'"),
        ("{property: {\(propertyKeys), equals: {}}}", "'property.equals'"),
        ("{property: {\(propertyKeys), equals: 1, absent: 'no'}}", "unknown or unmet"),
        ("{property: {\(propertyKeys.replacing("'/a'", with: "'a/'")), equals: 1}}", "object path"),
        ("{property: {\(propertyKeys.replacing("system", with: "user")), equals: 1}}", "system or session"),
        ("{property: {\(propertyKeys), equals: 1}, watch: 'x'}", "'watch'"),
        ("{property: {\(propertyKeys), equals: 1}, argument: 'A'}", "does not use it"),
        ("{property: {\(propertyKeys), equals: '$1'}, argument: '[A]'}", "required argument"),
    ])
    func errorReportsLocationAndAffectsOnlyItsPlugin(manifest: String, expectedMessage: String) async throws {
        try await withTemporaryDirectory { directory in
            try await runScriptOrThrow(
                "cd \(directory); umask 022; cat >bad.json <<'END'\n\(manifest)\nEND\necho \"{property: {\(Self.propertyKeys), equals: 1}}\" >good.json"
            )
            let registry = ProviderRegistry([], fallingBackOn: InstalledPlugins(directories: [directory]))
            let loadErrors = await registry.descriptions().map(\.fault)
            #expect(loadErrors.count == 2 && loadErrors[1] == nil)
            #expect(loadErrors[0]?.contains(directory + "/bad.json") == true)
            #expect(loadErrors[0]?.contains(expectedMessage) == true)
        }
    }
}
