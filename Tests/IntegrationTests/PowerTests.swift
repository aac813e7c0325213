import TestSupport
import Testing

@Suite(.requiresContainer)
struct PowerTests {
    @Test(arguments: ["control-daemon start upower", "true", "control-daemon kill system-bus"])
    func powerSourceAndChargeAreMonitoredWithOrWithoutUPower(setup: String) async throws {
        try await withTestContainer(.none, setup) {
            try await expectScript(
                "proviso check --if ac-power --if 'battery: 100%'", outputContains: "no battery")
            try await runScriptOrThrow("set-power-supply unplug; set-power-supply charge 59; \(setup)")
            try await expectScript(
                "proviso check --if ac-power --or battery:60", exitCode: 1, outputContains: "on battery",
                "at 59%")
            try await expectWaitThenRun(
                "--if battery:60", reason: "at 59%", until: "set-power-supply charge 60")
            try await expectWaitThenRun("--if ac-power", reason: "on battery", until: "set-power-supply plug")
            try await expectStopOnLoss(
                "--while ac-power", reason: "on battery", after: "set-power-supply unplug")
        }
    }

    @Test(arguments: [
        "control-daemon kill upower", "control-daemon freeze upower",
        "control-daemon kill upower; control-daemon start upower",
        "control-daemon kill upower system-bus; control-daemon start system-bus upower",
        "control-daemon kill upower; run-as-user root python3 $PROVISO_PROJECT/Tests/Fixtures/fake_service.py --system org.freedesktop.UPower",
    ])
    func sysfsIsUsedWhenUPowerFails(fault: String) async throws {
        try await withTestContainer(.none, fault) {
            try await runScriptOrThrow("set-power-supply plug; control-daemon start upower")
            try await expectStopOnLoss(
                "--while ac-power", reason: "on battery",
                unaffectedBy: "\(fault); proviso check --if ac-power",
                after: "set-power-supply unplug")
        }
    }
}
