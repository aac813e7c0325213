import Proviso
@_spi(Providers) import ProvisoSystem

/// The kernel's power supplies, in `/sys/class/power_supply`.
struct SysfsPowerSource: PowerSource, Hashable {
    /// One device directory of the `power_supply` class. The subscript reads a sysfs attribute.
    private struct PowerSupply {
        let directory: String

        subscript(attribute: String) -> String? { FileDescriptor.text(of: "\(directory)/\(attribute)") }

        var isBattery: Bool { ["Battery", "UPS"].contains(self["type"]) }

        /// The current and full level, from `energy_*`, `charge_*` or else the percentage in `capacity`.
        var level: (now: Double, full: Double)? {
            for unit in ["energy", "charge"] {
                if let now = readNumber(unit + "_now"), let full = readNumber(unit + "_full"), full > 0 {
                    return (min(now, full), full)
                }
            }
            return readNumber("capacity").map { (min($0, 100), 100) }
        }

        private func readNumber(_ attribute: String) -> Double? {
            self[attribute].flatMap { UInt($0) }.map { Double($0) }
        }
    }

    /// The mount point of sysfs.
    var sysfsRoot: String = "/sys"

    func isOnBattery() async throws -> Bool {
        try await readSupplies { batteries, chargers in
            guard !batteries.isEmpty else { return false }
            let onlineValues = chargers.compactMap { $0["online"] }
            // A battery's `status` lags behind the charger, so it is used only if no charger has `online`.
            return onlineValues.isEmpty
                ? batteries.contains { $0["status"] == "Discharging" } : onlineValues.allSatisfy { $0 == "0" }
        }
    }

    func readChargePercent() async throws -> Double? {
        try await readSupplies { batteries, _ in
            guard !batteries.isEmpty else { return nil }
            let levels = batteries.compactMap(\.level)
            guard !levels.isEmpty else {
                throw ProvisoError(.unavailable, "the battery does not report its charge")
            }
            return 100 * levels.reduce(0) { $0 + $1.now } / levels.reduce(0) { $0 + $1.full }
        }
    }

    /// Signals on each uevent of the `power_supply` subsystem.
    func subscribeToChanges() throws -> AsyncStream<Void> {
        try NetlinkSocket.uevents(ofSubsystem: "power_supply")
    }

    /// Calls `body` with the system's batteries and chargers. Peripherals (`scope` is `Device`) are omitted.
    ///
    /// It runs on the blocking thread pool, because reading an attribute may make the driver query slow hardware.
    private func readSupplies<Value: Sendable>(
        _ body: @escaping @Sendable (_ batteries: [PowerSupply], _ chargers: [PowerSupply]) throws -> Value
    ) async throws -> Value {
        try await withoutBlocking {
            let directory = sysfsRoot + "/class/power_supply"
            let names = try Directory.list(directory)
            guard try !names.isEmpty || !Directory.list(sysfsRoot + "/class").isEmpty else {
                throw ProvisoError(
                    .unavailable, "UPower is not running and \(sysfsRoot) is not mounted; provide one of them"
                )
            }
            let supplies = names.map { PowerSupply(directory: "\(directory)/\($0)") }
                .filter { $0["scope"] != "Device" }
            return try body(
                supplies.filter { $0.isBattery && $0["present"] != "0" }, supplies.filter { !$0.isBattery })
        }
    }
}
