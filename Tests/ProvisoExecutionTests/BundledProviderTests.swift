import ProvisoRuns
import ProvisoSystem
import Testing

@testable import ProvisoExecution

struct BundledProviderTests {
    @Test func registryKeyMatchesProviderName() {
        let providers = RunContext.bundledProviders(
            scope: .user, directories: StandardDirectories(scope: .user))
        for (name, makeProvider) in providers { #expect(makeProvider().description.name == name) }
    }
}
