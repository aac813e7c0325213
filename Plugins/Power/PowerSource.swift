@_spi(Providers) import Proviso
import ProvisoDBus

/// A source of AC power and battery state.
protocol PowerSource: Sendable {
    func isOnBattery() async throws -> Bool

    /// Returns the combined charge of all batteries in percent, or `nil` if there is no battery.
    func readChargePercent() async throws -> Double?
}

/// Reads the power state from UPower, which also covers a UPS, and falls back to sysfs.
struct PowerMonitor: Hashable, Sendable {
    /// The timeout of a UPower query, after which sysfs is read instead.
    private static let upowerTimeout: Duration = .seconds(1)
    /// The poll interval for the charge in sysfs. Not every battery driver emits a uevent when the charge changes.
    private static let chargePollInterval: Duration = .seconds(60)

    private let upower: UPower
    private let sysfs: SysfsPowerSource = SysfsPowerSource()

    init(bus: Bus) { upower = UPower(bus: bus) }

    /// Runs `query` against UPower, and against sysfs if that fails or times out.
    func read<Value: Sendable>(
        _ context: ConditionContext, _ query: @escaping @Sendable (any PowerSource) async throws -> Value
    ) async throws -> Value {
        do {
            return try await context.clock.limit(to: Self.upowerTimeout) { try await query(upower) }
        } catch  where !(error is CancellationError) {
            return try await query(sysfs)
        }
    }

    /// Signals on each `power_supply` uevent and each property change of the UPower daemon.
    func subscribeToSupplyChanges() async throws -> AsyncStream<Void> {
        try await sysfs.subscribeToChanges().merging { try await upower.daemon.propertyChanges() }
    }

    /// Signals when the charge may have changed. It polls only while UPower is not running and a battery exists.
    func subscribeToChargeChanges(_ context: ConditionContext) async throws -> AsyncStream<Void> {
        try await sysfs.subscribeToChanges().merging { try await upower.displayDevice.propertyChanges() }
            .withRestartingTimer { try await pollChargeWithoutUPower(context, $0) }
    }

    private func pollChargeWithoutUPower(_ context: ConditionContext, _ signal: () -> Void) async throws {
        while await !upower.daemon.service.isRunning, try await sysfs.readChargePercent() != nil {
            try await context.clock.sleep(for: Self.chargePollInterval)
            signal()
        }
    }
}
