import ProvisoExecution
import Testing

struct TaskEnvironmentLoaderTests {
    @Test func appliesManagerChangesAndPreservesDropInVariables() {
        let updated = TaskEnvironmentLoader.updating(
            ["CHANGED": "old", "REMOVED": "old", "OVERRIDDEN": "drop-in", "OWN": "unit"],
            from: ["CHANGED": "old", "REMOVED": "old", "OVERRIDDEN": "old"],
            to: ["CHANGED": "new", "ADDED": "new", "OVERRIDDEN": "new"])
        #expect(updated == ["CHANGED": "new", "ADDED": "new", "OVERRIDDEN": "drop-in", "OWN": "unit"])
    }
}
