@_spi(Providers) import Proviso

extension ConditionProvider where Self == BlockProvider {
    /// Provides `ac-power`.
    public static var acPower: BlockProvider {
        BlockProvider(
            name: "ac-power", help: "Holds on mains power, and on a machine without a battery.",
            opposites: ["on-battery", "onbattery", "battery-power", "unplugged", "discharging"],
            traits: [.readsPublicState, .transient]
        ) { _ in ACPowerCondition() }
    }

    /// Provides `battery:PERCENT`.
    public static var battery: BlockProvider {
        BlockProvider(
            name: "battery",
            help: "Holds when the battery has at least that charge, and on a machine without one.",
            taking: .argument("PERCENT", as: String.self),
            opposites: ["low-battery", "battery-low"], traits: [.readsPublicState, .transient]
        ) { argument in
            let text = argument.trimmed
            guard let percent = Int(text.dropLast(text.hasSuffix("%") ? 1 : 0).trimmed),
                (0...100).contains(percent)
            else {
                throw RequestError(
                    "\(text.quoted) is not a percentage; expected an integer from 0 to 100, as in battery:60")
            }
            return BatteryCondition(atLeast: percent)
        }
    }
}
