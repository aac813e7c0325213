import Proviso
import TestSupport
import Testing

@testable import ProvisoPower

@Suite(.timeLimit(.minutes(5)))
struct SysfsPowerSourceTests {
    /// Each element of `supplies` lists one device's sysfs attributes, as in "type=Mains online=1".
    @Test(
        arguments: [
            ([], false, nil), (["type=Mains online=0"], false, nil),
            (["type=Battery scope=Device status=Discharging capacity=5"], false, nil),
            (["type=Mains online=0", "type=Battery present=0"], false, nil),
            (["type=Mains online=0", "type=Battery status=Full capacity=100"], true, 100),
            (
                ["type=Mains online=0", "type=USB online=2", "type=Battery status=Discharging capacity=7"],
                false, 7
            ),
            (["type=Battery status=Discharging charge_now=110 charge_full=100"], true, 100),
            (
                ["type=Battery energy_now=0 energy_full=10", "type=Battery energy_now=90 energy_full=90"],
                false, 90
            ),
        ] as [([String], Bool, Double?)])
    func readsPowerSupplyAttributes(supplies: [String], isOnBattery: Bool, charge: Double?) async throws {
        try await withTemporaryDirectory { root in
            try await runScriptOrThrow("mkdir -p \(root)/class/power_supply")
            for (index, supply) in supplies.enumerated() {
                try await runScriptOrThrow(
                    "cd \(root)/class/power_supply; mkdir \(index); for a in \(supply); do echo ${a#*=} >\(index)/${a%=*}; done"
                )
            }
            #expect(try await SysfsPowerSource(sysfsRoot: root).isOnBattery() == isOnBattery)
            #expect(try await SysfsPowerSource(sysfsRoot: root).readChargePercent() == charge)
        }
    }

    @Test func throwsIfSysfsIsNotMounted() async {
        await #expect(throws: ProvisoError.self) {
            try await SysfsPowerSource(sysfsRoot: "/no/such").isOnBattery()
        }
    }
}
