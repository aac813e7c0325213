import Proviso
import ProvisoDBus

/// Holds on mains power, and so on a machine without a battery.
public struct ACPowerCondition: OperationCondition, Hashable {
    /// "ac-power".
    public let name: String = "ac-power"
    private let power: PowerMonitor

    /// Creates a condition that queries UPower on `bus`.
    public init(bus: Bus = .system) { power = PowerMonitor(bus: bus) }

    /// Reads UPower's `OnBattery`, and falls back to sysfs.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        try await power.read(context) { try await $0.isOnBattery() }
            ? .unmet("the machine is on battery") : .satisfied("the machine is on mains power")
    }

    /// Signals when a power supply changes, as when AC power is connected or disconnected.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await power.subscribeToSupplyChanges()
    }
}

/// Holds when the battery charge is at least a given percentage, and on a machine without a battery.
public struct BatteryCondition: OperationCondition, Hashable {
    private let minimumPercent: Int
    private let power: PowerMonitor

    /// Requires a charge of at least `percent`. It queries UPower on `bus`.
    public init(atLeast percent: Int, bus: Bus = .system) {
        minimumPercent = percent
        power = PowerMonitor(bus: bus)
    }

    /// "battery:" and the percentage.
    public var name: String { "battery:\(minimumPercent)" }

    /// Reads the `Percentage` of UPower's display device, and falls back to sysfs.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        guard let charge = try await power.read(context, { try await $0.readChargePercent() }) else {
            return .satisfied("the machine has no battery")
        }
        return Verdict(holds: charge >= Double(minimumPercent), reason: "the battery is at \(Int(charge))%")
    }

    /// Signals when the charge changes. Without UPower, it also signals every minute.
    public func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        try await power.subscribeToChargeChanges(context)
    }
}
